(* Exact operations on the parts of a float. None needs a C library or integers of more than 31 bits. *)

(* OCaml's own NaN, bit for bit. *)
let nan : float = Prim.float_of_pieces 0x7ff0 0 0 1

let is_negative (x : float) : bool = Prim.float_piece x 3 >= 0x8000
let biased_exponent (x : float) : int = (Prim.float_piece x 3 lsr 4) land 0x7ff [@@private]

let with_top_piece (top : int) (x : float) : float =
  Prim.float_of_pieces top (Prim.float_piece x 2) (Prim.float_piece x 1) (Prim.float_piece x 0)
[@@private]

let copysign (x : float) (sign : float) : float = if is_negative sign then -.abs_float x else abs_float x

let classify (x : float) : fpclass =
  match biased_exponent x with
  | 0 -> if x = 0. then FP_zero else FP_subnormal
  | 0x7ff -> if x = x then FP_infinite else FP_nan
  | _ -> FP_normal

(* A finite [x] is, but for its sign, [significand x] times two to the power of [last_bit_exponent x].
   The significand comes in pieces of 16 bits, lowest first. *)
let significand (x : float) : int list =
  let hidden_bit = if biased_exponent x = 0 then 0 else 16 in
  let top = hidden_bit + (Prim.float_piece x 3 land 15) in
  [ Prim.float_piece x 0; Prim.float_piece x 1; Prim.float_piece x 2; top ]

let last_bit_exponent (x : float) : int =
  let biased = biased_exponent x in
  (if biased = 0 then 1 else biased) - 1075

(* For -1022 <= n <= 1023. *)
let power_of_two (n : int) : float = Prim.float_of_pieces ((n + 1023) lsl 4) 0 0 0 [@@private]

(* A step down stops 53 bits short of the subnormals, so that only the last product rounds. *)
let rec ldexp (x : float) (n : int) : float =
  if n > 2200 then ldexp x 2200
  else if n < -2200 then ldexp x (-2200)
  else if n > 1023 then ldexp (x *. power_of_two 1023) (n - 1023)
  else if n < -1022 then ldexp (x *. power_of_two (-969)) (n + 969)
  else x *. power_of_two n

let rec frexp (x : float) : float * int =
  match classify x with
  | FP_normal ->
    let sign_and_fraction = Prim.float_piece x 3 land 0x800f in
    (with_top_piece (sign_and_fraction lor (1022 lsl 4)) x, biased_exponent x - 1022)
  | FP_subnormal ->
    let fraction, exponent = frexp (x *. power_of_two 54) in
    (fraction, exponent - 54)
  | FP_zero | FP_infinite | FP_nan -> (x, 0)

(* From 2^52 on every float is whole, so a trip there and back rounds to an integer. *)
let floor (x : float) : float =
  let whole = 4503599627370496. in
  if x <> 0. && abs_float x < whole then begin
    let nearest = if x > 0. then x +. whole -. whole else x -. whole +. whole in
    if nearest > x then nearest -. 1. else nearest
  end
  else x

let ceil (x : float) : float = -.floor (-.x)

let modf (x : float) : float * float =
  let size = abs_float x in
  let whole = floor size in
  (copysign (if size = infinity then 0. else size -. whole) x, copysign whole x)

(* Long division in base two. Each subtraction is exact, as its operands are within a factor of two. *)
let remainder (x : float) (y : float) : float =
  let rest = ref (abs_float x) and divisor = abs_float y in
  if !rest < infinity && divisor > 0. then begin
    let multiple = ref divisor in
    while !multiple +. !multiple <= !rest do multiple := !multiple +. !multiple done;
    while !rest >= divisor do
      if !rest >= !multiple then rest := !rest -. !multiple;
      multiple := !multiple *. 0.5
    done;
    if is_negative x then -. !rest else !rest
  end
  else x *. y /. (x *. y)
