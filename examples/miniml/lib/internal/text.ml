(* What Stdlib, Bytes, String and Printf share. *)

let max_length : int = (Prim.max_words * (Prim.word_size () / 8)) - 1

(* Whether [length] elements from [offset] on lie among the first [total]. No sum can overflow. *)
let within (offset : int) (length : int) (total : int) : bool =
  offset >= 0 && length >= 0 && offset <= total - length

let create (length : int) : bytes =
  if length < 0 || length > max_length then invalid_arg "Bytes.create" else Prim.make_bytes length

(* Unchecked. A long range copies its first half, which goes a word at a time. *)
let rec fill (target : bytes) (offset : int) (count : int) (c : char) : unit =
  if count <= 32 then for i = offset to offset + count - 1 do Prim.bytes_set target i c done
  else begin
    let half = (count + 1) lsr 1 in
    fill target offset half c;
    Prim.blit_bytes target offset target (offset + half) (count - half)
  end

let make (length : int) (c : char) : bytes =
  let result = create length in
  fill result 0 length c;
  result

let repeat (count : int) (c : char) : string =
  if count <= 0 then "" else Prim.as_string (make count c)

(* Unchecked, as is [sub]. *)
let slice (source : bytes) (offset : int) (length : int) : bytes =
  let result = Prim.make_bytes length in
  Prim.blit_bytes source offset result 0 length;
  result

let sub (s : string) (offset : int) (length : int) : string =
  Prim.as_string (slice (Prim.as_bytes s) offset length)

(* Checked: only the first [valid] bytes of [source] may be read. *)
let blit (caller : string) (source : bytes) (valid : int) (from : int) (target : bytes) (onto : int) (count : int) :
    unit =
  if within from count valid && within onto count (Prim.bytes_length target) then
    Prim.blit_bytes source from target onto count
  else invalid_arg caller

(* Copies [s] to [offset] and returns where it ends. *)
let put (target : bytes) (offset : int) (s : string) : int =
  let length = Prim.string_length s in
  Prim.blit_bytes (Prim.as_bytes s) 0 target offset length;
  offset + length
[@@private]

let append (a : string) (b : string) : string =
  let result = create (Prim.string_length a + Prim.string_length b) in
  ignore (put result (put result 0 a) b);
  Prim.as_string result

let rec joined_length (total : int) (gap : int) (parts : string list) : int =
  match parts with
  | part :: rest when total <= max_length -> joined_length (total + gap + Prim.string_length part) gap rest
  | _ -> total
[@@private]

let rec put_each (target : bytes) (offset : int) (separator : string) (parts : string list) : unit =
  match parts with
  | [] -> ()
  | part :: rest ->
    let offset = if Prim.string_length separator = 0 then offset else put target offset separator in
    put_each target (put target offset part) separator rest
[@@private]

let concat (separator : string) (parts : string list) : string =
  match parts with
  | [] -> ""
  | first :: rest ->
    let result = create (joined_length (Prim.string_length first) (Prim.string_length separator) rest) in
    put_each result (put result 0 first) separator rest;
    Prim.as_string result

let of_char (c : char) : string = Prim.as_string (make 1 c)
let of_bool (b : bool) : string = if b then "true" else "false"

let lowercase (c : char) : char =
  match c with 'A' .. 'Z' -> Prim.as_char (int_of_char c + 32) | _ -> c

let uppercase (c : char) : char =
  match c with 'a' .. 'z' -> Prim.as_char (int_of_char c - 32) | _ -> c

let map (f : char -> char) (source : bytes) : bytes =
  let result = Prim.make_bytes (Prim.bytes_length source) in
  for i = 0 to Prim.bytes_length source - 1 do
    Prim.bytes_set result i (f (Prim.bytes_get source i))
  done;
  result

(* The letter that follows the backslash when [c] stands between two [quote]s; '0' where three digits
   follow, and a space where [c] stands for itself. *)
let escape_letter (quote : char) (c : char) : char =
  match c with
  | '\n' -> 'n'
  | '\t' -> 't'
  | '\r' -> 'r'
  | '\b' -> 'b'
  | ' ' .. '~' -> if c = quote || c = '\\' then c else ' '
  | _ -> '0'
[@@private]

let escaped_width (letter : char) : int = match letter with ' ' -> 1 | '0' -> 4 | _ -> 2 [@@private]

(* [s] as the inside of a literal; [s] itself if nothing needs an escape. *)
let escaped (quote : char) (s : string) : string =
  let length = ref 0 in
  for i = 0 to Prim.string_length s - 1 do
    length := !length + escaped_width (escape_letter quote (Prim.string_get s i))
  done;
  if !length = Prim.string_length s then s
  else begin
    let result = make !length '\\' and next = ref 0 in
    for i = 0 to Prim.string_length s - 1 do
      let c = Prim.string_get s i in
      let letter = escape_letter quote c in
      (match letter with
       | ' ' -> Prim.bytes_set result !next c
       | '0' ->
         let code = int_of_char c in
         Prim.bytes_set result (!next + 1) (Prim.as_char (48 + (code / 100)));
         Prim.bytes_set result (!next + 2) (Prim.as_char (48 + (code / 10 mod 10)));
         Prim.bytes_set result (!next + 3) (Prim.as_char (48 + (code mod 10)))
       | _ -> Prim.bytes_set result (!next + 1) letter);
      next := !next + escaped_width letter
    done;
    Prim.as_string result
  end
