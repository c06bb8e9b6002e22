//! Reads what `front/export.ml` writes.

use crate::cmm::*;
use crate::{Error, MAX_DEPTH, on_deep_stack};
use rustc_hash::FxHashMap;
use tamarack::ir::{
    BinaryOp, Cond, FloatCond, Position, RaiseKind, Symbol, Type, UnaryOp, Width, WordSize,
};

const MAGIC: &[u8] = b"tamarack-cmm-1\n";

type Result<T> = std::result::Result<T, Error>;

impl Unit {
    /// Reads a file that `tamarack-ocamlopt -save-cmm` wrote.
    pub fn read(bytes: &[u8]) -> Result<Unit> {
        let rest =
            bytes.strip_prefix(MAGIC).ok_or(Error::Malformed("it is another kind of file"))?;
        on_deep_stack(|| Reader { rest, ..Reader::default() }.unit())
    }
}

#[derive(Default)]
struct Reader<'a> {
    rest: &'a [u8],
    expressions: Vec<Expr>,
    positions: Vec<Vec<Position>>,
    symbols: FxHashMap<&'a [u8], Symbol>,
    /// How many of each the current function has bound.
    variables: usize,
    labels: usize,
    depth: usize,
}

const UNKNOWN_TAG: Error = Error::Malformed("it has an unknown tag");

impl<'a> Reader<'a> {
    fn take(&mut self, size: usize) -> Result<&'a [u8]> {
        self.rest.split_off(..size).ok_or(Error::Malformed("it ends too soon"))
    }

    fn number(&mut self, size: usize) -> Result<u64> {
        Ok(self.take(size)?.iter().rev().fold(0, |high, &low| high << 8 | u64::from(low)))
    }

    fn byte(&mut self) -> Result<u8> {
        Ok(self.take(1)?[0])
    }

    fn flag(&mut self) -> Result<bool> {
        Ok(self.byte()? != 0)
    }

    fn count(&mut self) -> Result<usize> {
        Ok(self.number(4)? as usize)
    }

    fn index(&mut self, limit: usize) -> Result<usize> {
        let index = self.count()?;
        if index < limit { Ok(index) } else { Err(Error::Malformed("a number is out of range")) }
    }

    fn string(&mut self) -> Result<&'a [u8]> {
        let size = self.count()?;
        self.take(size)
    }

    fn list<T, C: FromIterator<T>>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<C> {
        (0..self.count()?).map(|_| item(self)).collect()
    }

    fn one_of<T: Copy>(&mut self, choices: &[T]) -> Result<T> {
        choices.get(usize::from(self.byte()?)).copied().ok_or(UNKNOWN_TAG)
    }

    /// A name as ocamlopt spells it in an object.
    fn symbol(&mut self) -> Result<Symbol> {
        let name = self.string()?;
        let escaped = || {
            let mut symbol = String::with_capacity(name.len());
            for &byte in name {
                if byte.is_ascii_alphanumeric() || byte == b'_' {
                    symbol.push(byte.into());
                } else {
                    symbol += &format!("${byte:02x}");
                }
            }
            symbol.into()
        };
        Ok(self.symbols.entry(name).or_insert_with(escaped).clone())
    }

    fn position(&mut self) -> Result<Option<PositionId>> {
        let number = self.index(self.positions.len() + 2)?;
        if number > self.positions.len() {
            let chain = self.list(|r| {
                let file = String::from_utf8_lossy(r.string()?);
                let function = Some(String::from_utf8_lossy(r.string()?).into());
                let line = r.count()? as u32;
                // OCaml counts columns from 0.
                let [start, end] = [r.count()?, r.count()?].map(|at| (at as u32).saturating_add(1));
                Ok(Position { end_column: end, function, ..Position::new(file, line, start) })
            })?;
            self.positions.push(chain);
        }
        Ok(number.checked_sub(1))
    }

    fn ty(&mut self) -> Result<Type> {
        Ok(match self.byte()? {
            b'v' => Type::Val,
            b'a' => Type::Addr,
            b'i' => Type::Word,
            b'w' => Type::I32,
            b'l' => Type::I64,
            b'f' => Type::F64,
            _ => return Err(UNKNOWN_TAG),
        })
    }

    fn chunk(&mut self) -> Result<Chunk> {
        let (ty, width) = match self.byte()? {
            b'b' => (Type::Word, Width::U8),
            b'B' => (Type::Word, Width::S8),
            b'h' => (Type::Word, Width::U16),
            b'H' => (Type::Word, Width::S16),
            b'w' => (Type::Word, Width::U32),
            b'W' => (Type::Word, Width::S32),
            b'i' => (Type::Word, Width::Full),
            b'v' => (Type::Val, Width::Full),
            b's' => (Type::F32, Width::Full),
            b'f' => (Type::F64, Width::Full),
            _ => return Err(UNKNOWN_TAG),
        };
        Ok(Chunk { ty, width })
    }

    fn operation(&mut self) -> Result<Operation> {
        use {BinaryOp::*, Cond::*, Operation::*};
        Ok(match self.byte()? {
            b'A' => Apply,
            b'C' => External(Box::new(crate::cmm::External {
                name: self.symbol()?,
                result: self.list(Self::ty)?,
                params: self.list(Self::ty)?,
                allocates: self.flag()?,
            })),
            b'L' => Load { chunk: self.chunk()?, mutable: self.flag()? },
            b'S' => Store(self.chunk()?),
            b'N' => Alloc,
            b'+' => Binary(Add),
            b'-' => Binary(Sub),
            b'*' => Binary(Mul),
            b'h' => Binary(SMulHigh),
            b'/' => Binary(SDiv),
            b'%' => Binary(SRem),
            b'&' => Binary(And),
            b'|' => Binary(Or),
            b'^' => Binary(Xor),
            b'<' => Binary(Shl),
            b'>' => Binary(UShr),
            b'}' => Binary(SShr),
            b'v' => AddValue,
            b'@' => AddAddress,
            b'I' => Compare(self.one_of(&[Eq, Ne, Lt, Le, Gt, Ge])?),
            b'U' => Compare(self.one_of(&[Eq, Ne, ULt, ULe, UGt, UGe])?),
            b'F' => {
                use FloatCond as F;
                let cond = self.one_of(&[F::Eq, F::Ne, F::Lt, F::Le, F::Gt, F::Ge])?;
                FloatCompare { cond, negated: self.flag()? }
            }
            b'n' => Unary(UnaryOp::FNeg),
            b'b' => Unary(UnaryOp::FAbs),
            b'a' => Binary(FAdd),
            b's' => Binary(FSub),
            b'm' => Binary(FMul),
            b'd' => Binary(FDiv),
            b'f' => FloatOfInt,
            b'i' => IntOfFloat,
            b'R' => {
                Raise(self.one_of(&[RaiseKind::Raise, RaiseKind::Reraise, RaiseKind::Untraced])?)
            }
            b'B' => CheckBound,
            b'O' => Opaque,
            _ => return Err(UNKNOWN_TAG),
        })
    }

    fn bind(&mut self) -> Variable {
        self.variables += 1;
        self.variables - 1
    }

    fn parameters(&mut self) -> Result<Vec<(Variable, MachType)>> {
        self.list(|r| Ok((r.bind(), r.list(Self::ty)?)))
    }

    fn expression(&mut self) -> Result<ExprId> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(Error::TooDeep);
        }
        let mut statements = Vec::new();
        let last = loop {
            statements.push(match self.byte()? {
                b';' => Statement::Discard(self.expression()?),
                b'l' => {
                    let value = self.expression()?;
                    Statement::Let(self.bind(), value)
                }
                b'm' => {
                    let (ty, value) = (self.list(Self::ty)?, self.expression()?);
                    Statement::LetMutable(self.bind(), ty, value)
                }
                tag => break self.tagged_expression(tag)?,
            });
        };
        self.depth -= 1;
        self.expressions.push(last);
        if !statements.is_empty() {
            self.expressions.push(Expr::Block(statements, self.expressions.len() - 1));
        }
        Ok(self.expressions.len() - 1)
    }

    fn tagged_expression(&mut self, tag: u8) -> Result<Expr> {
        Ok(match tag {
            b'i' => Expr::Int(self.number(8)?.cast_signed()),
            b'f' => Expr::Float(f64::from_bits(self.number(8)?)),
            b'@' => Expr::Symbol(self.symbol()?),
            b'v' => Expr::Variable(self.index(self.variables)?),
            b'=' => Expr::Assign(self.index(self.variables)?, self.expression()?),
            b',' => Expr::Tuple(self.list(Self::expression)?),
            b'o' => {
                let (operation, position) = (self.operation()?, self.position()?);
                Expr::Operation(operation, self.list(Self::expression)?, position)
            }
            b'?' => Expr::If([self.expression()?, self.expression()?, self.expression()?]),
            b's' => Expr::Switch {
                x: self.expression()?,
                table: self.list(Self::count)?,
                arms: self.list(Self::expression)?,
            },
            b'c' => {
                let first = self.labels;
                self.labels += self.index(self.rest.len())?;
                let handlers = (first..self.labels).map(|label| {
                    Ok(Handler { label, params: self.parameters()?, body: self.expression()? })
                });
                Expr::Catch(handlers.collect::<Result<_>>()?, self.expression()?)
            }
            b'x' => Expr::Exit(self.index(self.labels)?, self.list(Self::expression)?),
            b't' => Expr::Try {
                body: self.expression()?,
                exception: self.bind(),
                handler: self.expression()?,
            },
            _ => return Err(UNKNOWN_TAG),
        })
    }

    fn data_item(&mut self) -> Result<DataItem> {
        Ok(match self.byte()? {
            b':' => DataItem::Label(self.symbol()?),
            b'g' => DataItem::Export(self.symbol()?),
            b's' => DataItem::Bytes(self.string()?.into()),
            b'@' => DataItem::Pointer(self.symbol()?),
            b'z' => DataItem::Zeros(self.count()? as u32),
            b'a' => DataItem::Align(self.count()? as u32),
            _ => return Err(UNKNOWN_TAG),
        })
    }

    fn function(&mut self) -> Result<Function> {
        (self.variables, self.labels) = (0, 0);
        Ok(Function {
            name: self.symbol()?,
            position: self.position()?,
            params: self.parameters()?,
            body: self.expression()?,
            variables: self.variables,
            labels: self.labels,
        })
    }

    fn unit(mut self) -> Result<Unit> {
        let word = match self.byte()? {
            4 => WordSize::Bits32,
            8 => WordSize::Bits64,
            _ => return Err(Error::Malformed("its word size is neither 4 nor 8")),
        };
        let (debug, prefix) = (self.flag()?, self.symbol()?);
        let (mut functions, mut data) = (Vec::new(), Vec::new());
        for _ in 0..self.count()? {
            match self.byte()? {
                b'f' => functions.push(self.function()?),
                b'd' => data.push(self.list(Self::data_item)?),
                _ => return Err(UNKNOWN_TAG),
            }
        }
        let Reader { expressions, positions, .. } = self;
        Ok(Unit { word, debug, prefix, functions, data, expressions, positions })
    }
}
