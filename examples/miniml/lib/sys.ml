let argument (i : int) : string =
  let length = ref 0 in
  while Prim.argument_byte i !length <> 0 do incr length done;
  String.init !length (fun j -> Prim.as_char (Prim.argument_byte i j))
[@@private]

(* Programs count on a name in first place, even where there is no command line. *)
let argv : string array =
  if Prim.argument_count () = 0 then [| "miniml" |] else Array.init (Prim.argument_count ()) argument

let word_size : int = Prim.word_size ()
let int_size : int = Prim.word_size () - 1
let max_array_length : int = Prim.max_words
let max_string_length : int = Text.max_length
