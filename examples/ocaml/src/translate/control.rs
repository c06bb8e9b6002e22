//! Variables and control flow.

use super::terms::{Term, Terms};
use super::{Binding, Flow, Landing, Stop, Translator};
use crate::cmm::{Expr, ExprId, Handler, MachType, Operation, Statement, Variable};
use smallvec::{SmallVec, smallvec};
use tamarack::ir::{Block, Type, Values};

/// The arms of a statement that reach its end. Each is left open until the type of all is known.
struct Join {
    /// The handler that is open after the statement.
    handler: Option<Block>,
    arms: SmallVec<[(Block, Terms); 2]>,
}

impl Translator<'_> {
    /// Translates an expression. In tail position it also returns, and so always diverges.
    pub(super) fn expression(&mut self, id: ExprId, tail: bool) -> Flow {
        let plain = |value| smallvec![Term::Plain(value)];
        let terms = match &self.unit.expressions[id] {
            Expr::Int(n) => plain(self.b.word(*n)),
            Expr::Float(x) => plain(self.b.f64(*x)),
            Expr::Symbol(symbol) => plain(self.b.address(symbol)),
            Expr::Variable(variable) => match &self.variables[*variable] {
                Binding::Fixed(terms) => terms.clone(),
                Binding::Mutable(vars) => {
                    vars.iter().map(|it| Term::Plain(self.b.get(it.0))).collect()
                }
                Binding::Unbound => return Err(Stop::Malformed("a variable is out of scope")),
            },
            Expr::Block(statements, last) => {
                statements.iter().try_for_each(|statement| self.statement(statement))?;
                return self.expression(*last, tail);
            }
            Expr::Assign(variable, value) => {
                self.assign(*variable, *value)?;
                Terms::new()
            }
            Expr::Tuple(items) => self.operands(items)?.into_iter().collect(),
            Expr::Operation(Operation::Apply, args, position) => {
                self.apply(args, *position, tail)?
            }
            Expr::Operation(operation, args, position) => {
                self.operation(operation, args, *position)?
            }
            Expr::If(parts) => self.if_else(*parts, tail)?,
            Expr::Switch { x, table, arms } => self.switch(*x, table, arms, tail)?,
            Expr::Catch(handlers, body) => self.catch(handlers, *body, tail)?,
            Expr::Exit(label, args) => {
                let args = self.operands(args)?;
                let landing = self.landings[*label].as_mut();
                let landing = landing.ok_or(Stop::Malformed("an exit is out of scope"))?;
                landing.reached = true;
                let block = landing.block;
                self.jump(block, &args);
                return Err(Stop::Diverged);
            }
            Expr::Try { body, exception, handler } => {
                self.try_with(*body, *exception, *handler, tail)?
            }
        };
        if !tail {
            return Ok(terms);
        }
        let result = match terms.first() {
            Some(&term) => self.coerce(term, Type::Val),
            None => self.b.val(1),
        };
        self.b.ret(&[result]);
        Err(Stop::Diverged)
    }

    /// Evaluates expressions from right to left, and lists their terms from left to right.
    pub(super) fn operands(&mut self, args: &[ExprId]) -> Flow<SmallVec<[Term; 4]>> {
        let mut terms = SmallVec::new();
        for &arg in args.iter().rev() {
            terms.extend(self.expression(arg, false)?.into_iter().rev());
        }
        terms.reverse();
        Ok(terms)
    }

    /// Evaluates an expression that takes one register.
    pub(super) fn single(&mut self, id: ExprId) -> Flow<Term> {
        match self.expression(id, false)?[..] {
            [term] => Ok(term),
            _ => Err(Stop::Malformed("an operand is not one word or float")),
        }
    }

    fn statement(&mut self, statement: &Statement) -> Flow<()> {
        match statement {
            Statement::Discard(value) => drop(self.expression(*value, false)?),
            Statement::Let(variable, value) => {
                self.variables[*variable] = Binding::Fixed(self.expression(*value, false)?);
            }
            Statement::LetMutable(variable, types, value) => {
                let vars = types.iter().map(|&ty| (self.b.declare(ty), ty));
                self.variables[*variable] = Binding::Mutable(vars.collect());
                self.assign(*variable, *value)?;
            }
        }
        Ok(())
    }

    fn assign(&mut self, variable: Variable, value: ExprId) -> Flow<()> {
        let terms = self.expression(value, false)?;
        let Binding::Mutable(vars) = self.variables[variable].clone() else {
            return Err(Stop::Malformed("an assigned variable is not mutable"));
        };
        for ((var, ty), term) in vars.into_iter().zip(terms) {
            let value = self.coerce(term, ty);
            self.b.set(var, value);
        }
        Ok(())
    }

    pub(super) fn bind_parameters(&mut self, params: &[(Variable, MachType)], block: Block) {
        let mut values = self.b.block_params(block).iter().copied().map(Term::Plain);
        for (variable, types) in params {
            self.variables[*variable] = Binding::Fixed(values.by_ref().take(types.len()).collect());
        }
    }

    /// Passes as many terms to a block as it has parameters.
    fn jump(&mut self, block: Block, terms: &[Term]) {
        let params = Values::from(self.b.block_params(block));
        let args =
            terms.iter().zip(params).map(|(&term, param)| self.coerce(term, self.b.ty(param)));
        let args: Values = args.collect();
        self.b.jump(block, &args);
    }

    fn begin_join(&self) -> Join {
        Join { handler: self.b.current_handler(), arms: SmallVec::new() }
    }

    /// Translates an arm in the current block.
    fn arm(&mut self, join: &mut Join, arm: ExprId, tail: bool) -> Flow<()> {
        match self.expression(arm, tail) {
            Ok(terms) => join.arms.extend(self.b.current_block().map(|block| (block, terms))),
            Err(Stop::Diverged) => {}
            Err(malformed) => return Err(malformed),
        }
        Ok(())
    }

    fn end_join(&mut self, Join { handler, mut arms }: Join) -> Flow {
        let (block, terms) = arms.first().ok_or(Stop::Diverged)?;
        if arms.len() == 1 && self.b.func().handler(*block) == handler {
            self.b.switch_to(*block);
            return Ok(arms.remove(0).1);
        }
        // If one arm yields nothing, nobody uses what the others yield.
        let mut types: MachType = terms.iter().map(|&term| self.ty(term)).collect();
        for (_, terms) in &arms {
            let joined = |(&ty, &term)| Self::join_types(ty, self.ty(term));
            types = types.iter().zip(terms).map(joined).collect();
        }
        let end = self.b.block_under(handler, &types);
        for (block, terms) in arms {
            self.b.switch_to(block);
            self.jump(end, &terms);
        }
        self.b.switch_to(end);
        Ok(self.b.block_params(end).iter().copied().map(Term::Plain).collect())
    }

    fn if_else(&mut self, [test, yes, no]: [ExprId; 3], tail: bool) -> Flow {
        let test = self.single(test)?;
        let test = self.coerce(test, Type::Word);
        let (mut join, blocks) = (self.begin_join(), [self.b.block(&[]), self.b.block(&[])]);
        self.b.branch(test, blocks[0], blocks[1]);
        for (block, arm) in blocks.into_iter().zip([yes, no]) {
            self.b.switch_to(block);
            self.arm(&mut join, arm, tail)?;
        }
        self.end_join(join)
    }

    fn switch(&mut self, x: ExprId, table: &[usize], arms: &[ExprId], tail: bool) -> Flow {
        let x = self.single(x)?;
        let x = self.coerce(x, Type::Word);
        let (mut join, mut blocks) = (self.begin_join(), vec![None; arms.len()]);
        let mut cases = Vec::with_capacity(table.len());
        for (case, &arm) in (0..).zip(table) {
            let block = blocks.get_mut(arm).ok_or(Stop::Malformed("a switch lacks an arm"))?;
            cases.push((case, *block.get_or_insert_with(|| self.b.block(&[]))));
        }
        let (_, default) = cases.pop().ok_or(Stop::Malformed("a switch has no cases"))?;
        self.b.switch(x, &cases, default);
        for (block, &arm) in blocks.into_iter().zip(arms) {
            let Some(block) = block else { continue };
            self.b.switch_to(block);
            self.arm(&mut join, arm, tail)?;
        }
        self.end_join(join)
    }

    fn catch(&mut self, handlers: &[Handler], body: ExprId, tail: bool) -> Flow {
        let mut join = self.begin_join();
        for handler in handlers {
            let types: MachType = handler.params.iter().flat_map(|(_, ty)| ty).copied().collect();
            let block = self.b.block(&types);
            self.landings[handler.label] = Some(Landing { block, reached: false });
        }
        self.arm(&mut join, body, tail)?;
        // One handler may be the only way to another.
        let mut waiting: SmallVec<[&Handler; 1]> = handlers.iter().collect();
        while let Some((index, block)) = waiting.iter().enumerate().find_map(|(index, handler)| {
            self.landings[handler.label].filter(|it| it.reached).map(|it| (index, it.block))
        }) {
            let handler = waiting.remove(index);
            self.b.switch_to(block);
            self.bind_parameters(&handler.params, block);
            self.arm(&mut join, handler.body, tail)?;
        }
        self.end_join(join)
    }

    fn try_with(&mut self, body: ExprId, exception: Variable, handler: ExprId, tail: bool) -> Flow {
        let mut join = self.begin_join();
        let landing = self.b.begin_try();
        self.arm(&mut join, body, false)?;
        self.b.switch_to(landing);
        let raised = Term::Plain(self.b.block_param(landing, 0));
        self.variables[exception] = Binding::Fixed(smallvec![raised]);
        self.arm(&mut join, handler, tail)?;
        self.end_join(join)
    }
}
