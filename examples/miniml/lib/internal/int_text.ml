(* Integers to and from text. *)

let decimal (n : int) : string =
  (* Digits come from the negative magnitude, which [min_int] has too. *)
  let negated = if n < 0 then n else -n in
  let length = ref (if n < 0 then 2 else 1) and rest = ref negated in
  while !rest <= -10 do
    rest := !rest / 10;
    incr length
  done;
  let text = Prim.make_bytes !length in
  rest := negated;
  for i = !length - 1 downto 0 do
    let quotient = !rest / 10 in
    Prim.bytes_set text i (Prim.as_char (48 + (quotient * 10) - !rest));
    rest := quotient
  done;
  if n < 0 then Prim.bytes_set text 0 '-';
  Prim.as_string text

(* [n], read as unsigned, over an even [base]. *)
let unsigned_quotient (n : int) (base : int) : int = (n lsr 1) / (base lsr 1) [@@private]

(* [n] read as unsigned, in the base that [alphabet] spells: 8, 10 or 16. *)
let unsigned (alphabet : string) (n : int) : string =
  let base = Prim.string_length alphabet and room = 21 in
  let text = Prim.make_bytes room and first = ref room and rest = ref n in
  while !rest <> 0 || !first = room do
    let quotient = unsigned_quotient !rest base in
    decr first;
    Prim.bytes_set text !first (Prim.string_get alphabet (!rest - (quotient * base)));
    rest := quotient
  done;
  Text.sub (Prim.as_string text) !first (room - !first)

(* Too large for any base if [c] is no digit. *)
let digit_value (c : char) : int =
  match c with
  | '0' .. '9' -> int_of_char c - 48
  | 'a' .. 'f' -> int_of_char c - 87
  | 'A' .. 'F' -> int_of_char c - 55
  | _ -> 16

(* Character [i] in lower case, or NUL past the end. *)
let peek (s : string) (i : int) : char =
  if i < Prim.string_length s then Text.lowercase (Prim.string_get s i) else '\000'

let skip_sign (s : string) (i : int) : int = match peek s i with '-' | '+' -> i + 1 | _ -> i

(* Appends the digits from [i] on to [value]. Both it and [limit] are unsigned. *)
let rec digits (s : string) (i : int) (base : int) (limit : int) (value : int) : int option =
  if i = Prim.string_length s then Some value
  else if Prim.string_get s i = '_' then digits s (i + 1) base limit value
  else begin
    let digit = digit_value (Prim.string_get s i) in
    let small = value >= 0 && value < max_int lsr 5 in
    if digit >= base || not (small || (value >= 0 && value <= unsigned_quotient (limit - digit) base)) then None
    else digits s (i + 1) base limit ((value * base) + digit)
  end
[@@private]

(* A number with a base prefix may use the sign bit; a plain decimal one may not. *)
let parse (s : string) : int option =
  let negative = peek s 0 = '-' and start = skip_sign s 0 in
  let read (first : int) (base : int) (limit : int) : int option =
    if digit_value (peek s first) >= base then None
    else match digits s first base limit 0 with Some n when negative -> Some (-n) | other -> other
  in
  match (peek s start, peek s (start + 1)) with
  | '0', 'x' -> read (start + 2) 16 (-1)
  | '0', 'u' -> read (start + 2) 10 (-1)
  | '0', 'o' -> read (start + 2) 8 (-1)
  | '0', 'b' -> read (start + 2) 2 (-1)
  | _ -> read start 10 (if negative then min_int else max_int)
