(* String is a view of this module, so errors name both, as OCaml's do. *)

type t = bytes

external length : bytes -> int = "%bytes_length"
external get : bytes -> int -> char = "%bytes_safe_get"
external set : bytes -> int -> char -> unit = "%bytes_safe_set"
external unsafe_get : bytes -> int -> char = "%bytes_unsafe_get"
external unsafe_set : bytes -> int -> char -> unit = "%bytes_unsafe_set"
external unsafe_to_string : bytes -> string = "%identity"
external unsafe_of_string : string -> bytes = "%identity"

(* Making and copying *)

let empty : bytes = unsafe_of_string ""
let create (count : int) : bytes = Text.create count
let make (count : int) (c : char) : bytes = Text.make count c

let init (count : int) (f : int -> char) : bytes =
  let result = create count in
  for i = 0 to count - 1 do unsafe_set result i (f i) done;
  result

let copy (b : bytes) : bytes = Text.slice b 0 (length b)
let of_string (s : string) : bytes = copy (unsafe_of_string s)
let to_string (b : bytes) : string = unsafe_to_string (copy b)

let sub (b : bytes) (offset : int) (count : int) : bytes =
  if Text.within offset count (length b) then Text.slice b offset count else invalid_arg "String.sub / Bytes.sub"

let sub_string (b : bytes) (offset : int) (count : int) : string = unsafe_to_string (sub b offset count)

let extend (b : bytes) (left : int) (right : int) : bytes =
  let add x y = if (x < 0) = (y < 0) && (x + y < 0) <> (x < 0) then invalid_arg "Bytes.extend" else x + y in
  let result = create (add (add (length b) left) right) in
  let from = max 0 (-left) and onto = max 0 left in
  let count = min (length b - from) (length result - onto) in
  if count > 0 then Prim.blit_bytes b from result onto count;
  result

let fill (b : bytes) (offset : int) (count : int) (c : char) : unit =
  if not (Text.within offset count (length b)) then invalid_arg "String.fill / Bytes.fill";
  Text.fill b offset count c

let blit (source : bytes) (from : int) (target : bytes) (onto : int) (count : int) : unit =
  Text.blit "Bytes.blit" source (length source) from target onto count

let blit_string (source : string) (from : int) (target : bytes) (onto : int) (count : int) : unit =
  let source = unsafe_of_string source in
  Text.blit "String.blit / Bytes.blit_string" source (length source) from target onto count

let cat (a : bytes) (b : bytes) : bytes = unsafe_of_string (unsafe_to_string a ^ unsafe_to_string b)

let concat (separator : bytes) (parts : bytes list) : bytes =
  unsafe_of_string (Text.concat (unsafe_to_string separator) (Prim.cast parts))

(* Iterators *)

let iter (f : char -> unit) (b : bytes) : unit = for i = 0 to length b - 1 do f (unsafe_get b i) done
let iteri (f : int -> char -> unit) (b : bytes) : unit = for i = 0 to length b - 1 do f i (unsafe_get b i) done
let map (f : char -> char) (b : bytes) : bytes = Text.map f b
let mapi (f : int -> char -> char) (b : bytes) : bytes = init (length b) (fun i -> f i (unsafe_get b i))

let fold_left (f : 'a -> char -> 'a) (init : 'a) (b : bytes) : 'a =
  let rec from i result = if i = length b then result else from (i + 1) (f result (unsafe_get b i)) in
  from 0 init

let fold_right (f : char -> 'a -> 'a) (b : bytes) (init : 'a) : 'a =
  let rec from i result = if i < 0 then result else from (i - 1) (f (unsafe_get b i) result) in
  from (length b - 1) init

let exists (p : char -> bool) (b : bytes) : bool =
  let rec from i = i < length b && (p (unsafe_get b i) || from (i + 1)) in
  from 0

let for_all (p : char -> bool) (b : bytes) : bool = not (exists (fun c -> not (p c)) b)

(* Transformations *)

let trim (b : bytes) : bytes =
  let is_blank = function ' ' | '\012' | '\n' | '\r' | '\t' -> true | _ -> false in
  let first = ref 0 and stop = ref (length b) in
  while !first < !stop && is_blank (unsafe_get b !first) do incr first done;
  while !first < !stop && is_blank (unsafe_get b (!stop - 1)) do decr stop done;
  Text.slice b !first (!stop - !first)

let escaped (b : bytes) : bytes = unsafe_of_string (Text.escaped '"' (to_string b))
let uppercase_ascii (b : bytes) : bytes = map Text.uppercase b
let lowercase_ascii (b : bytes) : bytes = map Text.lowercase b

let map_first (f : char -> char) (b : bytes) : bytes =
  let result = copy b in
  if length b > 0 then unsafe_set result 0 (f (unsafe_get b 0));
  result
[@@private]

let capitalize_ascii (b : bytes) : bytes = map_first Text.uppercase b
let uncapitalize_ascii (b : bytes) : bytes = map_first Text.lowercase b

(* Searching. The two scans give -1 for a character that is not there. *)

let forwards (caller : string) (b : bytes) (start : int) (c : char) : int =
  let stop = length b and i = ref start in
  if start < 0 || start > stop then invalid_arg caller;
  while !i < stop && unsafe_get b !i <> c do incr i done;
  if !i < stop then !i else -1
[@@private]

let backwards (caller : string) (b : bytes) (start : int) (c : char) : int =
  if start < -1 || start >= length b then invalid_arg caller;
  let i = ref start in
  while !i >= 0 && unsafe_get b !i <> c do decr i done;
  !i
[@@private]

let found (i : int) : int = if i < 0 then raise Not_found else i [@@private]
let found_opt (i : int) : int option = if i < 0 then None else Some i [@@private]

let index_from (b : bytes) (start : int) (c : char) : int =
  found (forwards "String.index_from / Bytes.index_from" b start c)

let index_from_opt (b : bytes) (start : int) (c : char) : int option =
  found_opt (forwards "String.index_from_opt / Bytes.index_from_opt" b start c)

let rindex_from (b : bytes) (start : int) (c : char) : int =
  found (backwards "String.rindex_from / Bytes.rindex_from" b start c)

let rindex_from_opt (b : bytes) (start : int) (c : char) : int option =
  found_opt (backwards "String.rindex_from_opt / Bytes.rindex_from_opt" b start c)

let contains_from (b : bytes) (start : int) (c : char) : bool =
  forwards "String.contains_from / Bytes.contains_from" b start c >= 0

let rcontains_from (b : bytes) (start : int) (c : char) : bool =
  let caller = "String.rcontains_from / Bytes.rcontains_from" in
  if start < 0 then invalid_arg caller else backwards caller b start c >= 0

let index (b : bytes) (c : char) : int = index_from b 0 c
let index_opt (b : bytes) (c : char) : int option = index_from_opt b 0 c
let rindex (b : bytes) (c : char) : int = rindex_from b (length b - 1) c
let rindex_opt (b : bytes) (c : char) : int option = rindex_from_opt b (length b - 1) c
let contains (b : bytes) (c : char) : bool = contains_from b 0 c

let split_on_char (separator : char) (b : bytes) : bytes list =
  let rec before stop parts =
    let cut = backwards "Bytes.split_on_char" b (stop - 1) separator in
    let parts = Text.slice b (cut + 1) (stop - cut - 1) :: parts in
    if cut < 0 then parts else before cut parts
  in
  before (length b) []

let equal (a : bytes) (b : bytes) : bool = a = b
let compare (a : bytes) (b : bytes) : int = compare a b
