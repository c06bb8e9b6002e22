(* The exact decimal expansion of a binary number, on which printing and reading floats rest.

   m * 2^e is an integer if e >= 0, and otherwise m * 5^-e with the point moved -e places. So all it takes
   is a long number in a decimal base that can be multiplied by a short one. *)

(* 0.[digits] times ten to the power of [point]. Neither end of [digits] is '0', so zero has none. *)
type decimal = { digits : string; point : int }

(* The decimal 0.[digits] * 10^[point], for any string of digits. *)
let normalize (digits : string) (point : int) : decimal =
  let first = ref 0 and stop = ref (Prim.string_length digits) in
  while !stop > 0 && Prim.string_get digits (!stop - 1) = '0' do decr stop done;
  while !first < !stop && Prim.string_get digits !first = '0' do incr first done;
  if !stop = 0 then { digits = ""; point = 1 }
  else { digits = Text.sub digits !first (!stop - !first); point = point - !first }

(* A limb holds four digits, and the lowest comes first. *)
type number = { limbs : int array; mutable count : int } [@@private]

(* With a factor of at most 5^7 and an addend below 2^16, every sum fits 31 bits. *)
let multiply_add (n : number) (factor : int) (addend : int) : unit =
  let carry = ref addend and i = ref 0 in
  while !i < n.count || !carry > 0 do
    let sum = (Prim.array_get n.limbs !i * factor) + !carry in
    carry := sum / 10_000;
    Prim.array_set n.limbs !i (sum - (!carry * 10_000));
    incr i
  done;
  n.count <- !i
[@@private]

let multiply_by_power (n : number) (base : int) (exponent : int) : unit =
  let power (count : int) : int =
    let product = ref 1 in
    for _ = 1 to count do product := !product * base done;
    !product
  in
  let seventh = power 7 in
  for _ = 1 to exponent / 7 do multiply_add n seventh 0 done;
  multiply_add n (power (exponent mod 7)) 0
[@@private]

let rec load (n : number) (bits : int) (pieces : int list) : unit =
  match pieces with
  | [] -> ()
  | piece :: higher ->
    load n bits higher;
    multiply_add n (1 lsl bits) piece
[@@private]

let spell (n : number) : string =
  let text = Prim.make_bytes (4 * n.count) in
  for i = 0 to n.count - 1 do
    let limb = ref (Prim.array_get n.limbs (n.count - 1 - i)) in
    for place = 3 downto 0 do
      let quotient = !limb / 10 in
      Prim.bytes_set text ((4 * i) + place) (Prim.as_char (48 + !limb - (10 * quotient)));
      limb := quotient
    done
  done;
  Prim.as_string text
[@@private]

(* m * 2^[exponent], where m < 2^80 is given in [pieces] of [bits] <= 16 bits, lowest first. *)
let rec expand (bits : int) (pieces : int list) (exponent : int) : decimal =
  match pieces with
  | [] -> normalize "" 0
  | 0 :: higher -> expand bits higher (exponent + bits)
  | _ ->
    (* 2^80 takes 7 limbs, and five more factors of 2 or of 5 take less than one. *)
    let limbs = Prim.cast (Prim.make_array (8 + (abs exponent / 5)) (Prim.cast 0)) in
    let n = { limbs; count = 0 } in
    load n bits pieces;
    multiply_by_power n (if exponent < 0 then 5 else 2) (abs exponent);
    normalize (spell n) ((4 * n.count) + if exponent < 0 then exponent else 0)
