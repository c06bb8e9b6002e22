(* The magnitude of a finite float as C's %f, %e and %g print it: exactly, and with ties to even. *)

open Bignum

let exact (x : float) : decimal = expand 16 (Ieee.significand x) (Ieee.last_bit_exponent x) [@@private]

let digit (d : decimal) (i : int) : char =
  if i >= 0 && i < Prim.string_length d.digits then Prim.string_get d.digits i else '0'
[@@private]

(* Keeps the first [count] digits, which may be none or fewer than none. *)
let round (d : decimal) (count : int) : decimal =
  let length = Prim.string_length d.digits in
  if count >= length then d
  else if count < 0 then normalize "" 0
  else begin
    (* A leading zero takes the last carry. *)
    let kept = Text.make (count + 1) '0' in
    Prim.blit_bytes (Prim.as_bytes d.digits) 0 kept 1 count;
    let odd = int_of_char (digit d (count - 1)) land 1 = 1 in
    if digit d count > '5' || (digit d count = '5' && (count + 1 < length || odd)) then begin
      let i = ref count in
      while Prim.bytes_get kept !i = '9' do
        Prim.bytes_set kept !i '0';
        decr i
      done;
      Prim.bytes_set kept !i (Prim.as_char (int_of_char (Prim.bytes_get kept !i) + 1))
    end;
    normalize (Prim.as_string kept) (d.point + 1)
  end
[@@private]

(* The digits of [d] with a point after the first [point] of them, and [places] more. *)
let lay_out (d : decimal) (point : int) (places : int) : string =
  let whole = if point > 0 then point else 1 in
  let text = Text.make (if places > 0 then whole + 1 + places else whole) '.' in
  for i = 0 to whole - 1 do Prim.bytes_set text i (digit d (point - whole + i)) done;
  for i = 0 to places - 1 do Prim.bytes_set text (whole + 1 + i) (digit d (point + i)) done;
  Prim.as_string text
[@@private]

let with_exponent (d : decimal) (places : int) : string =
  let exponent = d.point - 1 in
  let sign = if exponent < 0 then "e-" else "e+" and zero = if abs exponent < 10 then "0" else "" in
  Text.concat "" [ lay_out d 1 places; sign; zero; Int_text.decimal (abs exponent) ]
[@@private]

let fixed (places : int) (x : float) : string =
  let d = exact x in
  let d = round d (d.point + places) in
  lay_out d d.point places

let scientific (places : int) (x : float) : string = with_exponent (round (exact x) (places + 1)) places

let general (precision : int) (x : float) : string =
  let precision = if precision = 0 then 1 else precision in
  let d = round (exact x) precision in
  let length = Prim.string_length d.digits in
  if d.point < -3 || d.point > precision then with_exponent d (length - 1)
  else lay_out d d.point (length - d.point)
