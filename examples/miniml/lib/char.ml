type t = char

external code : char -> int = "%identity"
external unsafe_chr : int -> char = "%identity"

let chr (n : int) : char = if n < 0 || n > 255 then invalid_arg "Char.chr" else unsafe_chr n
let escaped (c : char) : string = Text.escaped '\'' (Text.of_char c)
let lowercase_ascii (c : char) : char = Text.lowercase c
let uppercase_ascii (c : char) : char = Text.uppercase c
let equal (a : char) (b : char) : bool = a = b

(* As in OCaml, the difference and not only its sign. *)
let compare (a : char) (b : char) : int = code a - code b
