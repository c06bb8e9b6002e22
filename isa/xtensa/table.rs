//! The Xtensa instructions that tamarack uses.

use std::fmt::{self, Formatter};
use tamarack::backend::table::{Field, Imm, Syntax};

/// A row's text says which bank a register is in.
const SYNTAX: Syntax =
    Syntax { register: |reg, f| write!(f, "{}", reg.number()), number_prefix: "" };

/// Defines fields whose bits are a code for a number. Each says what every code stands for.
macro_rules! coded_fields {
    ($($(#[$doc:meta])* $name:ident($codes:expr, $meaning:expr);)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct $name(u8);

        impl $name {
            /// The operand for `value`, if there is a code for that.
            pub fn new(value: i32) -> Option<$name> {
                ($codes).map($name).find(|code| code.value() == value)
            }

            /// The number.
            pub fn value(self) -> i32 {
                let meaning: fn(i32) -> i32 = $meaning;
                meaning(self.0.into())
            }
        }

        impl Field for $name {
            fn bits(self) -> u32 {
                self.0.into()
            }

            fn from_bits(bits: u32) -> Option<$name> {
                ($codes).contains(&(bits as u8)).then_some($name(bits as u8))
            }

            fn write(self, f: &mut Formatter<'_>, _: &Syntax) -> fmt::Result {
                write!(f, "{}", self.value())
            }
        }
    )*};
}

const B4CONST: [i32; 16] = [-1, 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 32, 64, 128, 256];

coded_fields! {
    /// A constant that a signed or equality branch can compare with.
    B4Const(0..16, |code| B4CONST[code as usize]);
    /// A constant that an unsigned branch can compare with.
    B4ConstU(0..16, |code| if code < 2 { 32768 << code } else { B4CONST[code as usize] });
    /// What `addi.n` can add.
    SmallAddend(0..16, |code| if code == 0 { -1 } else { code });
    /// The count of `slli`.
    LeftCount(1..32, |code| 32 - code);
    /// How many bits `extui` keeps.
    FieldWidth(0..16, |code| code + 1);
    /// The bit that `sext` copies.
    SignBit(0..16, |code| code + 7);
}

/// The cycles from a load to the use of its result.
pub(super) const LOAD: u32 = 3;

/// The reach of most conditional branches.
type Near = Imm<-128, 127>;
/// The reach of a comparison with zero.
type Middling = Imm<-2048, 2047>;
/// How many registers a call hides from its callee.
pub type Rotation = Imm<0, 12, 4>;

tamarack::instruction_table! {
    /// An instruction. `R` names a register: before allocation, as an operand.
    ///
    /// Its cycles are those until its result can be used, in the ESP32's seven-stage pipeline. The
    /// distances of `call` and `l32r` count from a multiple of four: the instruction's address
    /// rounded down for the first, and up for the second.
    Lx in SYNTAX;
    Add(r: R, s: R, t: R)                     "add a{r}, a{s}, a{t}"        "1000 0000 rrrr ssss tttt 0000" 1;
    Addx2(r: R, s: R, t: R)                   "addx2 a{r}, a{s}, a{t}"      "1001 0000 rrrr ssss tttt 0000" 1;
    Addx4(r: R, s: R, t: R)                   "addx4 a{r}, a{s}, a{t}"      "1010 0000 rrrr ssss tttt 0000" 1;
    Addx8(r: R, s: R, t: R)                   "addx8 a{r}, a{s}, a{t}"      "1011 0000 rrrr ssss tttt 0000" 1;
    Sub(r: R, s: R, t: R)                     "sub a{r}, a{s}, a{t}"        "1100 0000 rrrr ssss tttt 0000" 1;
    Subx2(r: R, s: R, t: R)                   "subx2 a{r}, a{s}, a{t}"      "1101 0000 rrrr ssss tttt 0000" 1;
    Subx4(r: R, s: R, t: R)                   "subx4 a{r}, a{s}, a{t}"      "1110 0000 rrrr ssss tttt 0000" 1;
    Subx8(r: R, s: R, t: R)                   "subx8 a{r}, a{s}, a{t}"      "1111 0000 rrrr ssss tttt 0000" 1;
    And(r: R, s: R, t: R)                     "and a{r}, a{s}, a{t}"        "0001 0000 rrrr ssss tttt 0000" 1;
    Or(r: R, s: R, t: R)                      "or a{r}, a{s}, a{t}"         "0010 0000 rrrr ssss tttt 0000" 1;
    Xor(r: R, s: R, t: R)                     "xor a{r}, a{s}, a{t}"        "0011 0000 rrrr ssss tttt 0000" 1;
    Neg(r: R, t: R)                           "neg a{r}, a{t}"              "0110 0000 rrrr 0000 tttt 0000" 1;
    Abs(r: R, t: R)                           "abs a{r}, a{t}"              "0110 0000 rrrr 0001 tttt 0000" 1;
    Nsau(t: R, s: R)                          "nsau a{t}, a{s}"             "0100 0000 1111 ssss tttt 0000" 1;
    Movi(t: R, i: Imm<-2048, 2047>)           "movi a{t}, {i}"              "iiiiiiii  1010 IIII tttt 0010" 1;
    Addi(t: R, s: R, i: Imm<-128, 127>)       "addi a{t}, a{s}, {i}"        "iiiiiiii  1100 ssss tttt 0010" 1;
    Addmi(t: R, s: R, i: Imm<-32768, 32512, 256>) "addmi a{t}, a{s}, {i}"   "iiiiiiii  1101 ssss tttt 0010" 1;

    Ssr(s: R)                                 "ssr a{s}"                    "0100 0000 0000 ssss 0000 0000" 1;
    Ssl(s: R)                                 "ssl a{s}"                    "0100 0000 0001 ssss 0000 0000" 1;
    Ssai(i: Imm<0, 31>)                       "ssai {i}"                    "0100 0000 0100 iiii 000I 0000" 1;
    Slli(r: R, s: R, i: LeftCount)            "slli a{r}, a{s}, {i}"        "000i 0001 rrrr ssss iiii 0000" 1;
    Srai(r: R, t: R, i: Imm<0, 31>)           "srai a{r}, a{t}, {i}"        "001i 0001 rrrr iiii tttt 0000" 1;
    Srli(r: R, t: R, i: Imm<0, 15>)           "srli a{r}, a{t}, {i}"        "0100 0001 rrrr iiii tttt 0000" 1;
    Src(r: R, s: R, t: R)                     "src a{r}, a{s}, a{t}"        "1000 0001 rrrr ssss tttt 0000" 1;
    Srl(r: R, t: R)                           "srl a{r}, a{t}"              "1001 0001 rrrr 0000 tttt 0000" 1;
    Sll(r: R, s: R)                           "sll a{r}, a{s}"              "1010 0001 rrrr ssss 0000 0000" 1;
    Sra(r: R, t: R)                           "sra a{r}, a{t}"              "1011 0001 rrrr 0000 tttt 0000" 1;
    Extui(r: R, t: R, i: Imm<0, 31>, w: FieldWidth) "extui a{r}, a{t}, {i}, {w}" "wwww 010i rrrr iiii tttt 0000" 1;
    Sext(r: R, s: R, i: SignBit)              "sext a{r}, a{s}, {i}"        "0010 0011 rrrr ssss iiii 0000" 1;

    Mull(r: R, s: R, t: R)                    "mull a{r}, a{s}, a{t}"       "1000 0010 rrrr ssss tttt 0000" 2;
    Muluh(r: R, s: R, t: R)                   "muluh a{r}, a{s}, a{t}"      "1010 0010 rrrr ssss tttt 0000" 2;
    Mulsh(r: R, s: R, t: R)                   "mulsh a{r}, a{s}, a{t}"      "1011 0010 rrrr ssss tttt 0000" 2;
    Quou(r: R, s: R, t: R)                    "quou a{r}, a{s}, a{t}"       "1100 0010 rrrr ssss tttt 0000" 2;
    Quos(r: R, s: R, t: R)                    "quos a{r}, a{s}, a{t}"       "1101 0010 rrrr ssss tttt 0000" 2;
    Remu(r: R, s: R, t: R)                    "remu a{r}, a{s}, a{t}"       "1110 0010 rrrr ssss tttt 0000" 2;
    Rems(r: R, s: R, t: R)                    "rems a{r}, a{s}, a{t}"       "1111 0010 rrrr ssss tttt 0000" 2;
    Min(r: R, s: R, t: R)                     "min a{r}, a{s}, a{t}"        "0100 0011 rrrr ssss tttt 0000" 1;
    Max(r: R, s: R, t: R)                     "max a{r}, a{s}, a{t}"        "0101 0011 rrrr ssss tttt 0000" 1;
    Minu(r: R, s: R, t: R)                    "minu a{r}, a{s}, a{t}"       "0110 0011 rrrr ssss tttt 0000" 1;
    Maxu(r: R, s: R, t: R)                    "maxu a{r}, a{s}, a{t}"       "0111 0011 rrrr ssss tttt 0000" 1;
    Moveqz(r: R, s: R, t: R)                  "moveqz a{r}, a{s}, a{t}"     "1000 0011 rrrr ssss tttt 0000" 1;
    Movnez(r: R, s: R, t: R)                  "movnez a{r}, a{s}, a{t}"     "1001 0011 rrrr ssss tttt 0000" 1;
    Movltz(r: R, s: R, t: R)                  "movltz a{r}, a{s}, a{t}"     "1010 0011 rrrr ssss tttt 0000" 1;
    Movgez(r: R, s: R, t: R)                  "movgez a{r}, a{s}, a{t}"     "1011 0011 rrrr ssss tttt 0000" 1;

    L8ui(t: R, s: R, i: Imm<0, 255>)          "l8ui a{t}, a{s}, {i}"        "iiiiiiii  0000 ssss tttt 0010" LOAD;
    L16ui(t: R, s: R, i: Imm<0, 510, 2>)      "l16ui a{t}, a{s}, {i}"       "iiiiiiii  0001 ssss tttt 0010" LOAD;
    L16si(t: R, s: R, i: Imm<0, 510, 2>)      "l16si a{t}, a{s}, {i}"       "iiiiiiii  1001 ssss tttt 0010" LOAD;
    L32i(t: R, s: R, i: Imm<0, 1020, 4>)      "l32i a{t}, a{s}, {i}"        "iiiiiiii  0010 ssss tttt 0010" LOAD;
    L32e(t: R, s: R, i: Imm<-64, -4, 4>)      "l32e a{t}, a{s}, {i}"        "0000 1001 iiii ssss tttt 0000" LOAD;
    L32r(t: R, i: Imm<-262144, -4, 4>)        "l32r a{t}, .+{i}"            "iiiiiiii  iiii iiii tttt 0001" LOAD;
    S8i(t: R, s: R, i: Imm<0, 255>)           "s8i a{t}, a{s}, {i}"         "iiiiiiii  0100 ssss tttt 0010" 1;
    S16i(t: R, s: R, i: Imm<0, 510, 2>)       "s16i a{t}, a{s}, {i}"        "iiiiiiii  0101 ssss tttt 0010" 1;
    S32i(t: R, s: R, i: Imm<0, 1020, 4>)      "s32i a{t}, a{s}, {i}"        "iiiiiiii  0110 ssss tttt 0010" 1;
    S32e(t: R, s: R, i: Imm<-64, -4, 4>)      "s32e a{t}, a{s}, {i}"        "0100 1001 iiii ssss tttt 0000" 1;
    Memw                                      "memw"                        "0000 0000 0010 0000 1100 0000" 1;

    Beqz(s: R, i: Middling)                   "beqz a{s}, .+4+{i}"          "iiiiiiii  iiii ssss 0001 0110" 1;
    Bnez(s: R, i: Middling)                   "bnez a{s}, .+4+{i}"          "iiiiiiii  iiii ssss 0101 0110" 1;
    Bltz(s: R, i: Middling)                   "bltz a{s}, .+4+{i}"          "iiiiiiii  iiii ssss 1001 0110" 1;
    Bgez(s: R, i: Middling)                   "bgez a{s}, .+4+{i}"          "iiiiiiii  iiii ssss 1101 0110" 1;
    Beqi(s: R, k: B4Const, i: Near)           "beqi a{s}, {k}, .+4+{i}"     "iiiiiiii  kkkk ssss 0010 0110" 1;
    Bnei(s: R, k: B4Const, i: Near)           "bnei a{s}, {k}, .+4+{i}"     "iiiiiiii  kkkk ssss 0110 0110" 1;
    Blti(s: R, k: B4Const, i: Near)           "blti a{s}, {k}, .+4+{i}"     "iiiiiiii  kkkk ssss 1010 0110" 1;
    Bgei(s: R, k: B4Const, i: Near)           "bgei a{s}, {k}, .+4+{i}"     "iiiiiiii  kkkk ssss 1110 0110" 1;
    Bltui(s: R, k: B4ConstU, i: Near)         "bltui a{s}, {k}, .+4+{i}"    "iiiiiiii  kkkk ssss 1011 0110" 1;
    Bgeui(s: R, k: B4ConstU, i: Near)         "bgeui a{s}, {k}, .+4+{i}"    "iiiiiiii  kkkk ssss 1111 0110" 1;
    Beq(s: R, t: R, i: Near)                  "beq a{s}, a{t}, .+4+{i}"     "iiiiiiii  0001 ssss tttt 0111" 1;
    Bne(s: R, t: R, i: Near)                  "bne a{s}, a{t}, .+4+{i}"     "iiiiiiii  1001 ssss tttt 0111" 1;
    Blt(s: R, t: R, i: Near)                  "blt a{s}, a{t}, .+4+{i}"     "iiiiiiii  0010 ssss tttt 0111" 1;
    Bge(s: R, t: R, i: Near)                  "bge a{s}, a{t}, .+4+{i}"     "iiiiiiii  1010 ssss tttt 0111" 1;
    Bltu(s: R, t: R, i: Near)                 "bltu a{s}, a{t}, .+4+{i}"    "iiiiiiii  0011 ssss tttt 0111" 1;
    Bgeu(s: R, t: R, i: Near)                 "bgeu a{s}, a{t}, .+4+{i}"    "iiiiiiii  1011 ssss tttt 0111" 1;
    Bnone(s: R, t: R, i: Near)                "bnone a{s}, a{t}, .+4+{i}"   "iiiiiiii  0000 ssss tttt 0111" 1;
    Bany(s: R, t: R, i: Near)                 "bany a{s}, a{t}, .+4+{i}"    "iiiiiiii  1000 ssss tttt 0111" 1;
    Bbci(s: R, b: Imm<0, 31>, i: Near)        "bbci a{s}, {b}, .+4+{i}"     "iiiiiiii  011b ssss bbbb 0111" 1;
    Bbsi(s: R, b: Imm<0, 31>, i: Near)        "bbsi a{s}, {b}, .+4+{i}"     "iiiiiiii  111b ssss bbbb 0111" 1;
    Bf(i: Near)                               "bf b0, .+4+{i}"              "iiiiiiii  0000 0000 0111 0110" 1;
    Bt(i: Near)                               "bt b0, .+4+{i}"              "iiiiiiii  0001 0000 0111 0110" 1;
    J(i: Imm<-131072, 131071>)                "j .+4+{i}"                   "iiiiiiii  iiii iiii ii00 0110" 1;
    Jx(s: R)                                  "jx a{s}"                     "0000 0000 0000 ssss 1010 0000" 1;
    Call(n: Rotation, i: Imm<-524288, 524284, 4>) "call{n} .+4+{i}"         "iiiiiiii  iiii iiii iinn 0101" 1;
    Callx(n: Rotation, s: R)                  "callx{n} a{s}"               "0000 0000 0000 ssss 11nn 0000" 1;
    Ret                                       "ret"                         "0000 0000 0000 0000 1000 0000" 1;
    Retw                                      "retw"                        "0000 0000 0000 0000 1001 0000" 1;
    Entry(s: R, i: Imm<0, 32760, 8>)          "entry a{s}, {i}"             "iiiiiiii  iiii ssss 0011 0110" 1;
    Movsp(t: R, s: R)                         "movsp a{t}, a{s}"            "0000 0000 0001 ssss tttt 0000" 1;
    Ill                                       "ill"                         "0000 0000 0000 0000 0000 0000" 1;

    Lsi(t: R, s: R, i: Imm<0, 1020, 4>)       "lsi f{t}, a{s}, {i}"         "iiiiiiii  0000 ssss tttt 0011" LOAD;
    Ssi(t: R, s: R, i: Imm<0, 1020, 4>)       "ssi f{t}, a{s}, {i}"         "iiiiiiii  0100 ssss tttt 0011" 1;
    AddS(r: R, s: R, t: R)                    "add.s f{r}, f{s}, f{t}"      "0000 1010 rrrr ssss tttt 0000" 4;
    SubS(r: R, s: R, t: R)                    "sub.s f{r}, f{s}, f{t}"      "0001 1010 rrrr ssss tttt 0000" 4;
    MulS(r: R, s: R, t: R)                    "mul.s f{r}, f{s}, f{t}"      "0010 1010 rrrr ssss tttt 0000" 4;
    TruncS(r: R, s: R)                        "trunc.s a{r}, f{s}, 0"       "1001 1010 rrrr ssss 0000 0000" 2;
    UtruncS(r: R, s: R)                       "utrunc.s a{r}, f{s}, 0"      "1110 1010 rrrr ssss 0000 0000" 2;
    FloatS(r: R, s: R)                        "float.s f{r}, a{s}, 0"       "1100 1010 rrrr ssss 0000 0000" 2;
    UfloatS(r: R, s: R)                       "ufloat.s f{r}, a{s}, 0"      "1101 1010 rrrr ssss 0000 0000" 2;
    MovS(r: R, s: R)                          "mov.s f{r}, f{s}"            "1111 1010 rrrr ssss 0000 0000" 1;
    AbsS(r: R, s: R)                          "abs.s f{r}, f{s}"            "1111 1010 rrrr ssss 0001 0000" 1;
    NegS(r: R, s: R)                          "neg.s f{r}, f{s}"            "1111 1010 rrrr ssss 0110 0000" 1;
    Rfr(r: R, s: R)                           "rfr a{r}, f{s}"              "1111 1010 rrrr ssss 0100 0000" 1;
    Wfr(r: R, s: R)                           "wfr f{r}, a{s}"              "1111 1010 rrrr ssss 0101 0000" 1;
    OeqS(s: R, t: R)                          "oeq.s b0, f{s}, f{t}"        "0010 1011 0000 ssss tttt 0000" 1;
    OltS(s: R, t: R)                          "olt.s b0, f{s}, f{t}"        "0100 1011 0000 ssss tttt 0000" 1;
    OleS(s: R, t: R)                          "ole.s b0, f{s}, f{t}"        "0110 1011 0000 ssss tttt 0000" 1;

    L32iN(t: R, s: R, i: Imm<0, 60, 4>)       "l32i.n a{t}, a{s}, {i}"      "iiii ssss tttt 1000" LOAD;
    S32iN(t: R, s: R, i: Imm<0, 60, 4>)       "s32i.n a{t}, a{s}, {i}"      "iiii ssss tttt 1001" 1;
    AddN(r: R, s: R, t: R)                    "add.n a{r}, a{s}, a{t}"      "rrrr ssss tttt 1010" 1;
    AddiN(r: R, s: R, i: SmallAddend)         "addi.n a{r}, a{s}, {i}"      "rrrr ssss iiii 1011" 1;
    MoviN(s: R, i: Imm<-32, 95>)              "movi.n a{s}, {i}"            "iiii ssss 0III 1100" 1;
    BeqzN(s: R, i: Imm<0, 63>)                "beqz.n a{s}, .+4+{i}"        "iiii ssss 10II 1100" 1;
    BnezN(s: R, i: Imm<0, 63>)                "bnez.n a{s}, .+4+{i}"        "iiii ssss 11II 1100" 1;
    MovN(t: R, s: R)                          "mov.n a{t}, a{s}"            "0000 ssss tttt 1101" 1;
    RetN                                      "ret.n"                       "1111 0000 0000 1101" 1;
    RetwN                                     "retw.n"                      "1111 0000 0001 1101" 1;
    IllN                                      "ill.n"                       "1111 0000 0110 1101" 1;

    Rsr(t: R, i: Imm<0, 255>)                 "rsr a{t}, {i}"               "0000 0011 iiii iiii tttt 0000" 1;
    Wsr(t: R, i: Imm<0, 255>)                 "wsr a{t}, {i}"               "0001 0011 iiii iiii tttt 0000" 1;
    Rsync                                     "rsync"                       "0000 0000 0010 0000 0001 0000" 1;
    Rotw(i: Imm<-8, 7>)                       "rotw {i}"                    "0100 0000 1000 0000 iiii 0000" 1;
    Rfwo                                      "rfwo"                        "0000 0000 0011 0100 0000 0000" 1;
    Rfwu                                      "rfwu"                        "0000 0000 0011 0101 0000 0000" 1;
    Simcall                                   "simcall"                     "0000 0000 0101 0001 0000 0000" 1;
}

impl Lx {
    /// The 16-bit instruction that does the same, if there is one. Branches have none here.
    pub(super) fn narrow(self) -> Option<Lx> {
        Some(match self {
            Lx::L32i(t, s, i) => Lx::L32iN(t, s, Imm::new(i.value())?),
            Lx::S32i(t, s, i) => Lx::S32iN(t, s, Imm::new(i.value())?),
            Lx::Add(r, s, t) => Lx::AddN(r, s, t),
            Lx::Addi(r, s, i) => Lx::AddiN(r, s, SmallAddend::new(i.value())?),
            Lx::Movi(s, i) => Lx::MoviN(s, Imm::new(i.value())?),
            Lx::Or(r, s, t) if s == t => Lx::MovN(r, s),
            Lx::Ret => Lx::RetN,
            Lx::Retw => Lx::RetwN,
            Lx::Ill => Lx::IllN,
            _ => return None,
        })
    }

    /// Its two or three bytes.
    pub fn encode(self) -> impl Iterator<Item = u8> {
        let (bits, width) = self.bits();
        bits.to_le_bytes().into_iter().take(width as usize / 8)
    }

    /// The instruction that starts with these bytes, if it is in the table.
    pub fn decode([first, second, third]: [u8; 3]) -> Option<Lx> {
        let bits = u32::from_le_bytes([first, second, third, 0]);
        Lx::from_bits(|width| bits & ((1 << width) - 1))
    }
}
