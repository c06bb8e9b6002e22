(* Each function lends its strings to Bytes, which changes none and returns fresh results. *)

type t = string

external length : string -> int = "%string_length"
external get : string -> int -> char = "%string_safe_get"
external unsafe_get : string -> int -> char = "%string_unsafe_get"
external lend : string -> bytes = "%identity" [@@private]
external seal : bytes -> string = "%identity" [@@private]

let empty : string = ""
let make (count : int) (c : char) : string = seal (Text.make count c)
let init (count : int) (f : int -> char) : string = seal (Bytes.init count f)
let of_bytes (b : bytes) : string = Bytes.to_string b
let to_bytes (s : string) : bytes = Bytes.of_string s
let sub (s : string) (offset : int) (count : int) : string = seal (Bytes.sub (lend s) offset count)
let cat (a : string) (b : string) : string = Text.append a b
let concat (separator : string) (parts : string list) : string = Text.concat separator parts

let blit (source : string) (from : int) (target : bytes) (onto : int) (count : int) : unit =
  Bytes.blit_string source from target onto count

let iter (f : char -> unit) (s : string) : unit = Bytes.iter f (lend s)
let iteri (f : int -> char -> unit) (s : string) : unit = Bytes.iteri f (lend s)
let map (f : char -> char) (s : string) : string = seal (Bytes.map f (lend s))
let mapi (f : int -> char -> char) (s : string) : string = seal (Bytes.mapi f (lend s))
let fold_left (f : 'a -> char -> 'a) (init : 'a) (s : string) : 'a = Bytes.fold_left f init (lend s)
let fold_right (f : char -> 'a -> 'a) (s : string) (init : 'a) : 'a = Bytes.fold_right f (lend s) init
let exists (p : char -> bool) (s : string) : bool = Bytes.exists p (lend s)
let for_all (p : char -> bool) (s : string) : bool = Bytes.for_all p (lend s)

let trim (s : string) : string =
  let trimmed = seal (Bytes.trim (lend s)) in
  if length trimmed = length s then s else trimmed

let escaped (s : string) : string = Text.escaped '"' s
let uppercase_ascii (s : string) : string = seal (Bytes.uppercase_ascii (lend s))
let lowercase_ascii (s : string) : string = seal (Bytes.lowercase_ascii (lend s))
let capitalize_ascii (s : string) : string = seal (Bytes.capitalize_ascii (lend s))
let uncapitalize_ascii (s : string) : string = seal (Bytes.uncapitalize_ascii (lend s))
let index (s : string) (c : char) : int = Bytes.index (lend s) c
let index_opt (s : string) (c : char) : int option = Bytes.index_opt (lend s) c
let rindex (s : string) (c : char) : int = Bytes.rindex (lend s) c
let rindex_opt (s : string) (c : char) : int option = Bytes.rindex_opt (lend s) c
let index_from (s : string) (start : int) (c : char) : int = Bytes.index_from (lend s) start c
let index_from_opt (s : string) (start : int) (c : char) : int option = Bytes.index_from_opt (lend s) start c
let rindex_from (s : string) (start : int) (c : char) : int = Bytes.rindex_from (lend s) start c
let rindex_from_opt (s : string) (start : int) (c : char) : int option = Bytes.rindex_from_opt (lend s) start c
let contains (s : string) (c : char) : bool = Bytes.contains (lend s) c
let contains_from (s : string) (start : int) (c : char) : bool = Bytes.contains_from (lend s) start c
let rcontains_from (s : string) (start : int) (c : char) : bool = Bytes.rcontains_from (lend s) start c
let split_on_char (separator : char) (s : string) : string list = Prim.cast (Bytes.split_on_char separator (lend s))
let equal (a : string) (b : string) : bool = a = b
let compare (a : string) (b : string) : int = compare a b
