(* One conversion of a Printf format. README.md describes the arguments. *)

let flag_left : int = 1 [@@private]
let flag_zero : int = 2 [@@private]
let flag_plus : int = 4 [@@private]
let flag_space : int = 8 [@@private]
let flag_alternate : int = 16 [@@private]
let has (flags : int) (flag : int) : bool = flags land flag <> 0 [@@private]

(* Zeros go between the sign or base prefix and the body. A negative width pads on the right. *)
let pad (flags : int) (width : int) (prefix : string) (body : string) : string =
  let missing = abs width - Prim.string_length prefix - Prim.string_length body in
  if missing <= 0 then if Prim.string_length prefix = 0 then body else Text.append prefix body
  else if has flags flag_left || width < 0 then Text.concat "" [ prefix; body; Text.repeat missing ' ' ]
  else if has flags flag_zero then Text.concat "" [ prefix; Text.repeat missing '0'; body ]
  else Text.concat "" [ Text.repeat missing ' '; prefix; body ]
[@@private]

let sign (flags : int) (negative : bool) : string =
  if negative then "-" else if has flags flag_plus then "+" else if has flags flag_space then " " else ""
[@@private]

let rec in_thousands (digits : string) : string =
  let split = Prim.string_length digits - 3 in
  if split <= 0 then digits
  else Text.concat "_" [ in_thousands (Text.sub digits 0 split); Text.sub digits split 3 ]
[@@private]

let int (letter : char) (flags : int) (width : int) (precision : int) (n : int) : string =
  let marked = has flags flag_alternate && n <> 0 in
  let decimal (n : int) : string =
    let digits = Int_text.unsigned "0123456789" n in
    if marked && not (has flags (flag_plus lor flag_space)) then in_thousands digits else digits
  in
  let prefix, digits =
    match letter with
    | 'x' -> ((if marked then "0x" else ""), Int_text.unsigned "0123456789abcdef" n)
    | 'X' -> ((if marked then "0X" else ""), Int_text.unsigned "0123456789ABCDEF" n)
    | 'o' -> ("", Text.append (if marked then "0" else "") (Int_text.unsigned "01234567" n))
    | 'u' -> ("", decimal n)
    | _ -> (sign flags (n < 0), decimal (abs n))
  in
  if precision < 0 then pad flags width prefix digits
  else pad (flags land lnot flag_zero) width prefix (pad flag_zero precision "" digits)

(* Adds the point without which [digits] would read as an integer. *)
let as_float_literal (digits : string) : string =
  let i = ref 0 in
  while Int_text.digit_value (Int_text.peek digits !i) < 10 do incr i done;
  if !i = Prim.string_length digits then Text.append digits "." else digits
[@@private]

let magnitude (letter : char) (precision : int) (x : float) : string =
  if x <> x then "nan"
  else if abs_float x = infinity then "inf"
  else if letter = 'f' then Float_text.fixed precision x
  else if letter = 'e' then Float_text.scientific precision x
  else Float_text.general precision x
[@@private]

let float (letter : char) (flags : int) (width : int) (precision : int) (x : float) : string =
  let prefix = sign flags (Ieee.is_negative x) in
  let precision = if precision >= 0 then precision else if letter = 'F' then 12 else 6 in
  let digits = magnitude (Text.lowercase (if letter = 'F' then 'g' else letter)) precision x in
  match letter with
  | 'E' | 'G' -> pad flags width prefix (Prim.as_string (Text.map Text.uppercase (Prim.as_bytes digits)))
  | 'F' when x <> x -> pad flags width "" "nan"
  | 'F' when abs_float x = infinity -> pad flags width "" (if x > 0. then "infinity" else "neg_infinity")
  | 'F' -> pad flags width prefix (as_float_literal digits)
  | _ -> pad flags width prefix digits

let quoted (quote : char) (s : string) : string =
  Text.concat (Text.escaped quote s) [ Text.of_char quote; Text.of_char quote ]
[@@private]

(* As in OCaml, text is never cut or padded with zeros, and a precision stands in for a missing width. *)
let pad_text (flags : int) (width : int) (precision : int) (s : string) : string =
  let stands_in = width = 0 && precision > 0 && flags land (flag_left lor flag_zero) <> flag_zero in
  pad (flags land flag_left) (if stands_in then precision else width) "" s
[@@private]

let string (letter : char) (flags : int) (width : int) (precision : int) (s : string) : string =
  pad_text flags width precision (if letter = 'S' then quoted '"' s else s)

let bool (_ : char) (flags : int) (width : int) (precision : int) (b : bool) : string =
  pad_text flags width precision (Text.of_bool b)

(* OCaml ignores the width of a character. *)
let char (letter : char) (_ : int) (_ : int) (_ : int) (c : char) : string =
  if letter = 'C' then quoted '\'' (Text.of_char c) else Text.of_char c
