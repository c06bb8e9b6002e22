//! Printing, and reading back what was printed.

use crate::{TOUR, WORDS, parse, reparse};
use tamarack::ir::text::Parser;
use tamarack::ir::{
    BinaryOp, Builder, Cfg, Cond, Conversion, Data, DataKind, FloatCond, Function, Linkage,
    Lowered, Module, Op, Overflow, Signature, Type, UnaryOp, Value, WordSize, verify,
};

const TYPES: [Type; 6] = [Type::I32, Type::I64, Type::F32, Type::F64, Type::Word, Type::Val];

fn instructions(func: &Function) -> Vec<Value> {
    Cfg::new(func).order().iter().flat_map(|&block| func.insts(block)).copied().collect()
}

/// What a function does, found without the printer: its instructions, with operands by index.
fn outline(func: &Function) -> Vec<String> {
    let insts = instructions(func);
    let describe = |&inst: &Value| {
        let op = match func.op(inst) {
            Op::Symbol(symbol, offset) => format!("{} {offset}", func.symbols()[symbol]),
            Op::Call(id) | Op::TailCall(id) => format!("{:?}", func.signatures()[id]),
            Op::Switch(id) => format!("{:?}", func.cases()[id].entries),
            op @ (Op::Check(_) | Op::Update(_)) => op.name().to_owned(),
            op if op.is_terminator() => op.name().to_owned(),
            op => format!("{op:?}"),
        };
        let args = func.args(inst).iter().map(|arg| insts.iter().position(|inst| inst == arg));
        let chain =
            std::iter::successors(func.position(inst), |&at| func.positions()[at].inlined_at);
        let chain = chain.map(|at| &func.positions()[at]);
        let chain = chain.map(|at| (&at.file, at.line, at.column, at.end_column, &at.function));
        format!("{op} {} {:?} {:?}", func.ty(inst), Vec::from_iter(args), Vec::from_iter(chain))
    };
    insts.iter().map(describe).collect()
}

#[track_caller]
fn assert_survives(module: &Module) {
    let again = reparse(module);
    assert_eq!(module.functions().len(), again.functions().len());
    for (a, b) in module.functions().iter().zip(again.functions()) {
        assert_eq!((&a.name, a.signature(), a.slots()), (&b.name, b.signature(), b.slots()));
        assert_eq!((a.linkage, a.inline, &a.section), (b.linkage, b.inline, &b.section));
        assert_eq!(outline(a), outline(b));
    }
    let contents = |data: &Data| {
        let mut bytes = data.leading_bytes().to_vec();
        bytes.resize(data.size() as usize, 0);
        let names = (data.labels().to_vec(), data.pointers().to_vec(), data.section.clone());
        (bytes, names, data.root_ranges().to_vec(), data.kind, data.align)
    };
    assert!(module.data().iter().map(contents).eq(again.data().iter().map(contents)));
}

#[test]
fn the_tour_survives() {
    for word in WORDS {
        assert_survives(&parse(word, TOUR));
        let recorded = Parser::new(word).record_positions(true).source("t.cmm", TOUR).parse();
        assert_survives(&recorded.unwrap());
    }
}

#[test]
fn the_manual_s_examples_parse() {
    let manual = include_str!("../../docs/ir.md");
    let examples =
        Vec::from_iter(manual.split("```cmm").skip(1).filter_map(|s| s.split("```").next()));
    assert!(examples.len() >= 5);
    for example in examples {
        assert_survives(&parse(WordSize::Bits64, example));
    }
}

#[test]
fn the_printed_form_is_plain_blocks() {
    let source = "func f(var n: i32) -> i32 { while n > 1 { n = f(n - 1) }\n return n }";
    let expected = "\
func f(v0: i32) -> i32 {
    jump b1(v0)
block b1(v1: i32):
    let v2: word = gt(v1, 1)
    branch v2, b2, b3
block b2:
    let v3: i32 = sub(v1, 1)
    let v4: i32 = call[(i32) -> i32](@f, v3)
    jump b1(v4)
block b3:
    return v1
}
";
    assert_eq!(parse(WordSize::Bits64, source).to_string(), expected);
}

/// Each pure operation at each pair of types that the verifier accepts, with every mix of
/// parameters and literals as its operands.
#[test]
fn every_operation_survives() {
    let unary = UnaryOp::ALL.iter().map(|&op| Op::Unary(op)).chain([Op::Opaque, Op::Tag(1)]);
    let unary = unary.chain(Conversion::ALL.iter().map(|&op| Op::Convert(op)));
    let binary = (BinaryOp::ALL.iter().map(|&op| Op::Binary(op)))
        .chain(Cond::ALL.iter().map(|&op| Op::Compare(op)))
        .chain(FloatCond::ALL.iter().map(|&op| Op::FloatCompare(op)))
        .chain(Overflow::ALL.iter().map(|&op| Op::Overflows(op)))
        .chain([Op::Alloc]);
    let ops = unary.map(|op| (op, 1)).chain(binary.map(|op| (op, 2))).chain([(Op::Select, 3)]);
    for (op, count) in ops {
        let mut accepted = 0;
        for (from, to) in TYPES.into_iter().flat_map(|from| TYPES.map(|to| (from, to))) {
            for literals in 0..1 << count {
                let mut module = Module::new(WordSize::Bits32);
                let mut b = module.builder("f", Signature::new(&[from], &[to]));
                let operand =
                    |n| if literals >> n & 1 == 1 { b.constant(from, -3) } else { b.param(0) };
                let args: Vec<_> = (0..count).map(operand).collect();
                let result = b.inst(op, to, &args);
                b.ret(&[result]);
                module.add_function(b.finish().unwrap()).unwrap();
                if verify(&module).is_ok() {
                    accepted += 1;
                    assert_survives(&module);
                }
            }
        }
        assert!(accepted > 0, "{op:?}");
    }
}

#[test]
fn constants_keep_their_bits() {
    let edges = (0..64).flat_map(|shift| [1i64 << shift, -1 << shift, !(-1 << shift)]);
    let floats = [0x7ff0 << 48, 0x7ff0 << 48 | 1, 0x7f80_0000, 0x7f80_0001, 0x3dcc_cccd];
    for word in WORDS {
        let mut module = Module::new(word);
        let mut b = module.builder("f", Signature::default());
        for bits in edges.clone().chain(floats) {
            let fields = TYPES.map(|ty| b.constant(ty, bits));
            b.alloc(&fields);
        }
        b.ret(&[]);
        module.add_function(b.finish().unwrap()).unwrap();
        assert_survives(&module);
    }
}

#[test]
fn any_name_survives() {
    let names =
        ["add", "inf", "local", "align", "v0", "9", "a.b", "a b", "\"\\\n'", "é\u{301}\u{7f}"];
    for name in names {
        let (mut code, mut data) = (Module::new(WordSize::Bits64), Module::new(WordSize::Bits64));
        let mut b = code.builder(name, Signature::new(&[], &[Type::F64]));
        let pointer = b.symbol(Type::Word, name, -8);
        b.load(Type::I32, pointer, i32::MIN);
        let infinity = b.f64(f64::INFINITY);
        b.ret(&[infinity]);
        let mut func = b.finish().unwrap();
        func.section = Some(name.into());
        code.add_function(func).unwrap();
        assert_survives(&code);
        let mut item = Data::new(WordSize::Bits64, DataKind::Writable);
        item.label(name, Linkage::Local).pointer(name, i32::MAX).zeros(99).bytes(name.as_bytes());
        data.add_data(item).unwrap();
        assert_survives(&data);
    }
}

#[test]
fn invalid_and_lowered_functions_print() {
    let mut b = Builder::new(WordSize::Bits64, "f", Signature::default());
    let (entry, elsewhere) = (b.current_block().unwrap(), b.block(&[Type::I32]));
    b.inst(Op::Lowered(Lowered::BlockAddress(elsewhere)), Type::Word, &[]);
    b.inst(Op::Store(0.into()), Type::Void, &[b.block_param(elsewhere, 0)]);
    b.inst(Op::Param(entry), Type::I32, &[]);
    let expected = "\
func f() {
    let v0: word = block_address(unreachable1)
    store(undefined0)
    let v1: i32 = param()
}
";
    assert_eq!(b.func().to_string(), expected);
}
