(* Structural comparison. It keeps its work on the heap, so no value is too deep for the stack. *)

let ints (a : int) (b : int) : int = if a < b then -1 else if a > b then 1 else 0 [@@private]

(* The total order: NaN equals itself and comes before every number. *)
let floats (a : float) (b : float) : int =
  if a < b then -1
  else if a > b then 1
  else if a = b then 0
  else if a = a then 1
  else if b = b then -1
  else 0

let words (s : string) : int = Prim.size (Prim.cast s) [@@private]

(* How many of the first [limit] words agree before one differs. *)
let common_words (a : string) (b : string) (limit : int) : int =
  let i = ref 0 in
  while !i < limit && Prim.same_word a b !i do incr i done;
  !i
[@@private]

(* The padding encodes the length, so whole words can be compared. *)
let equal_strings (a : string) (b : string) : bool =
  let size = words a in
  size = words b && common_words a b size = size

let strings (a : string) (b : string) : int =
  let length_a = Prim.string_length a and length_b = Prim.string_length b in
  let length = if length_a < length_b then length_a else length_b in
  let shift = if Prim.word_size () = 64 then 3 else 2 in
  let i = ref (common_words a b (length lsr shift) lsl shift) in
  while !i < length && Prim.string_get a !i = Prim.string_get b !i do incr i done;
  if !i = length then ints length_a length_b
  else if Prim.string_get a !i < Prim.string_get b !i then -1
  else 1

(* The fourth answer, beside -1, 0 and 1: outside the total order, a NaN decided the comparison. *)
let unordered : int = 2 [@@private]

let two_floats (total : bool) (a : float) (b : float) : int =
  if total || (a = a && b = b) then floats a b else unordered
[@@private]

let float_arrays (total : bool) (a : float array) (b : float array) : int =
  let order = ref (ints (Prim.array_length a) (Prim.array_length b)) and i = ref 0 in
  while !order = 0 && !i < Prim.array_length a do
    order := two_floats total (Prim.array_get a !i) (Prim.array_get b !i);
    incr i
  done;
  !order
[@@private]

(* Blocks of one tag whose fields are not compared as values. *)
let leaves (total : bool) (tag : int) (a : Prim.obj) (b : Prim.obj) : int =
  if tag = Prim.string_tag then strings (Prim.cast a) (Prim.cast b)
  else if tag = Prim.float_tag then two_floats total (Prim.cast a) (Prim.cast b)
  else if tag = Prim.floats_tag then float_arrays total (Prim.cast a) (Prim.cast b)
  else if tag = Prim.exception_tag then ints (Prim.cast (Prim.field a 1)) (Prim.cast (Prim.field b 1))
  else invalid_arg "compare: functional value"
[@@private]

(* Pairs of blocks whose fields from an index on are still to be compared. *)
type pending = Nothing | Fields of Prim.obj * Prim.obj * int * pending [@@private]

(* Only the total order may take identity for equality: a block can hold a NaN. *)
let rec values (total : bool) (a : Prim.obj) (b : Prim.obj) (pending : pending) : int =
  if a == b && (total || Prim.is_int a) then resume total pending
  else if Prim.is_int a then if Prim.is_int b then ints (Prim.cast a) (Prim.cast b) else -1
  else if Prim.is_int b then 1
  else begin
    let tag = Prim.tag a in
    if tag <> Prim.tag b then
      if Prim.is_closure a && Prim.is_closure b then leaves total tag a b else ints tag (Prim.tag b)
    else if tag > Prim.last_constructor_tag then begin
      let order = leaves total tag a b in
      if order = 0 then resume total pending else order
    end
    else if Prim.size a <> Prim.size b then ints (Prim.size a) (Prim.size b)
    else if Prim.size a = 0 then resume total pending
    else fields total a b 0 pending
  end
[@@private]

and fields (total : bool) (a : Prim.obj) (b : Prim.obj) (i : int) (pending : pending) : int =
  let x = Prim.field a i and y = Prim.field b i in
  if i + 1 = Prim.size a then values total x y pending
  else if x == y && (total || Prim.is_int x) then fields total a b (i + 1) pending
  else values total x y (Fields (a, b, i + 1, pending))
[@@private]

and resume (total : bool) (pending : pending) : int =
  match pending with Nothing -> 0 | Fields (a, b, i, rest) -> fields total a b i rest
[@@private]

let total (a : 'a) (b : 'a) : int = values true (Prim.cast a) (Prim.cast b) Nothing
let partial (a : 'a) (b : 'a) : int = values false (Prim.cast a) (Prim.cast b) Nothing [@@private]
let equal (a : 'a) (b : 'a) : bool = partial a b = 0
let not_equal (a : 'a) (b : 'a) : bool = partial a b <> 0
let less (a : 'a) (b : 'a) : bool = partial a b < 0
let less_equal (a : 'a) (b : 'a) : bool = partial a b <= 0
let greater (a : 'a) (b : 'a) : bool = partial a b = 1

let greater_equal (a : 'a) (b : 'a) : bool =
  let order = partial a b in
  order = 0 || order = 1

(* [total a b = 0], as keys are compared. *)
let same (a : 'a) (b : 'a) : bool =
  a == b || ((not (Prim.is_int (Prim.cast a))) && values true (Prim.cast a) (Prim.cast b) Nothing = 0)
