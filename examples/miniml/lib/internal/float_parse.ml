(* float_of_string, correctly rounded. Float arithmetic gives a guess that is a few steps off at worst;
   comparing the text with the exact midpoints between neighbouring floats then settles it. *)

open Bignum
open Int_text

(* Exact up to 10^22. *)
let power_of_ten (n : int) : float =
  let power = ref 1. in
  for _ = 1 to n do power := !power *. 10. done;
  !power
[@@private]

let rec scale (x : float) (n : int) : float =
  if n > 22 then scale (x *. 1e22) (n - 22)
  else if n < -22 then scale (x /. 1e22) (n + 22)
  else if n >= 0 then x *. power_of_ten n
  else x /. power_of_ten (-n)
[@@private]

(* The distance from [x] to the next float up. *)
let step (x : float) : float = Ieee.ldexp 1. (Ieee.last_bit_exponent x) [@@private]

let rounds_above (d : decimal) (x : float) : bool =
  let midpoint = expand 16 (0x8000 :: Ieee.significand x) (Ieee.last_bit_exponent x - 16) in
  let order = if d.point = midpoint.point then Compare.strings d.digits midpoint.digits else d.point - midpoint.point in
  order > 0 || (order = 0 && Prim.float_piece x 0 land 1 = 1)
[@@private]

let rec climb (d : decimal) (x : float) : float =
  if x < infinity && rounds_above d x then climb d (x +. step x) else x
[@@private]

let rec descend (d : decimal) (x : float) : float =
  (* Just under a power of two, steps are half as long. *)
  let below = x -. step (x -. step x) in
  if x = 0. || rounds_above d below then x else descend d below
[@@private]

let nearest (d : decimal) : float =
  let length = Prim.string_length d.digits in
  if length = 0 || d.point < -324 then 0.
  else if d.point > 309 then infinity
  else begin
    let count = if length < 18 then length else 18 and leading = ref 0. in
    for i = 0 to count - 1 do
      leading := (!leading *. 10.) +. float (digit_value (Prim.string_get d.digits i))
    done;
    let guess = scale !leading (d.point - count) in
    (* One operation on two exact operands has rounded correctly already. *)
    if length <= 15 && abs (d.point - count) <= 22 then guess
    else climb d (descend d (if guess > max_float then max_float else guess))
  end
[@@private]

(* The integer that [digits] spell in base 16, times 2^[exponent]. Past the first 16 digits, all that matters
   is whether any is not zero; and the last one never is. *)
let of_hexadecimal (digits : string) (exponent : int) : float =
  let length = Prim.string_length digits and pieces = ref [] in
  let count = if length < 17 then length else 17 in
  for i = 0 to count - 1 do
    pieces := (if i = 16 then 1 else digit_value (Prim.string_get digits i)) :: !pieces
  done;
  let exponent = exponent + (4 * (length - count)) in
  if length = 0 || exponent < -1200 then 0.
  else if exponent > 1024 then infinity
  else nearest (expand 4 !pieces exponent)
[@@private]

let rec skip_digits (s : string) (base : int) (i : int) : int =
  if digit_value (peek s i) < base then skip_digits s base (i + 1) else i
[@@private]

(* The exponent that [marker] starts at [i] and that must end [s], capped far beyond any that matters. *)
let exponent_from (s : string) (marker : char) (i : int) : int option =
  let length = Prim.string_length s and first = skip_sign s (i + 1) in
  if i = length then Some 0
  else if peek s i <> marker || first >= length || skip_digits s 10 first < length then None
  else begin
    let value = ref 0 in
    for j = first to length - 1 do
      if !value < max_int / 40 then value := (!value * 10) + digit_value (peek s j)
    done;
    Some (if peek s (i + 1) = '-' then - !value else !value)
  end
[@@private]

let number (s : string) (start : int) (base : int) : float option =
  let point = skip_digits s base start in
  let fraction = if peek s point = '.' then point + 1 else point in
  let stop = skip_digits s base fraction in
  let digits = Text.append (Text.sub s start (point - start)) (Text.sub s fraction (stop - fraction)) in
  match exponent_from s (if base = 16 then 'p' else 'e') stop with
  | Some exponent when Prim.string_length digits > 0 ->
    if base = 10 then Some (nearest (normalize digits (point - start + exponent)))
    else begin
      let d = normalize digits (point - start) in
      Some (of_hexadecimal d.digits (exponent + (4 * (d.point - Prim.string_length d.digits))))
    end
  | _ -> None
[@@private]

let magnitude (s : string) (start : int) : float option =
  match Text.sub s start (Prim.string_length s - start) with
  | "inf" | "infinity" -> Some infinity
  | "nan" -> Some (Prim.float_of_pieces 0x7ff8 0 0 0)
  | _ -> if peek s start = '0' && peek s (start + 1) = 'x' then number s (start + 2) 16 else number s start 10
[@@private]

(* [s] in lower case, without its underscores and its leading white space. *)
let tidy (s : string) : string =
  let kept = Prim.make_bytes (Prim.string_length s) and count = ref 0 in
  for i = 0 to Prim.string_length s - 1 do
    match peek s i with
    | '_' -> ()
    | (' ' | '\t' .. '\r') when !count = 0 -> ()
    | c ->
      Prim.bytes_set kept !count c;
      incr count
  done;
  Text.sub (Prim.as_string kept) 0 !count
[@@private]

let parse (text : string) : float option =
  let s = tidy text in
  match magnitude s (skip_sign s 0) with Some x when peek s 0 = '-' -> Some (-.x) | other -> other
