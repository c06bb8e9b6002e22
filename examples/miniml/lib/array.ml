type 'a t = 'a array

external length : 'a array -> int = "%array_length"
external get : 'a array -> int -> 'a = "%array_safe_get"
external set : 'a array -> int -> 'a -> unit = "%array_safe_set"
external unsafe_get : 'a array -> int -> 'a = "%array_unsafe_get"
external unsafe_set : 'a array -> int -> 'a -> unit = "%array_unsafe_set"

(* Making arrays *)

let floats (caller : string) (count : int) : float array =
  if count < 0 || count > Prim.max_words / (64 / Prim.word_size ()) then invalid_arg caller
  else if count = 0 then [||]
  else Prim.make_floats count
[@@private]

let create_float (count : int) : float array = floats "Float.Array.create" count

let make (count : int) (x : 'a) : 'a array =
  let value : Prim.obj = Prim.cast x in
  if (not (Prim.is_int value)) && Prim.tag value = Prim.float_tag then begin
    let result = floats "Array.make" count and x : float = Prim.cast value in
    for i = 0 to count - 1 do unsafe_set result i x done;
    Prim.cast result
  end
  else if count < 0 || count > Prim.max_words then invalid_arg "Array.make"
  else if count = 0 then [||]
  else Prim.cast (Prim.make_array count value)

let init (count : int) (f : int -> 'a) : 'a array =
  if count < 0 then invalid_arg "Array.init"
  else if count = 0 then [||]
  else begin
    let result = make count (f 0) in
    for i = 1 to count - 1 do unsafe_set result i (f i) done;
    result
  end

let make_matrix (rows : int) (columns : int) (x : 'a) : 'a array array =
  let result = make rows [||] in
  for i = 0 to rows - 1 do unsafe_set result i (make columns x) done;
  result

(* Copying *)

(* A store that is typed as an integer skips the write barrier. *)
let store (target : 'a array) (i : int) (value : Prim.obj) : unit =
  if Prim.is_int value then unsafe_set (Prim.cast target : int array) i (Prim.cast value)
  else Prim.set_field (Prim.cast target) i value
[@@private]

(* Unchecked. It goes downwards if the target is the higher of two ranges that may overlap. *)
let move (source : 'a array) (from : int) (target : 'a array) (onto : int) (count : int) : unit =
  let last = from + count - 1 and shift = onto - from in
  if Prim.tag (Prim.cast source) = Prim.floats_tag then begin
    let source : float array = Prim.cast source and target : float array = Prim.cast target in
    if shift > 0 then for i = last downto from do unsafe_set target (i + shift) (unsafe_get source i) done
    else for i = from to last do unsafe_set target (i + shift) (unsafe_get source i) done
  end
  else if shift > 0 then for i = last downto from do store target (i + shift) (Prim.field (Prim.cast source) i) done
  else for i = from to last do store target (i + shift) (Prim.field (Prim.cast source) i) done
[@@private]

(* Room for [count] >= 1 elements like those of [model], which is not empty. *)
let blank (model : 'a array) (count : int) : 'a array =
  if Prim.tag (Prim.cast model) = Prim.floats_tag then Prim.cast (floats "Array.concat" count)
  else if count > Prim.max_words then invalid_arg "Array.concat"
  else Prim.cast (Prim.make_array count (Prim.cast ()))
[@@private]

let sub (a : 'a array) (offset : int) (count : int) : 'a array =
  if not (Text.within offset count (length a)) then invalid_arg "Array.sub"
  else if count = 0 then [||]
  else begin
    let result = blank a count in
    move a offset result 0 count;
    result
  end

let copy (a : 'a array) : 'a array = sub a 0 (length a)

let concat (arrays : 'a array list) : 'a array =
  match List.find_opt (fun a -> length a > 0) arrays with
  | None -> [||]
  | Some model ->
    let add total a = if total > Prim.max_words then total else total + length a in
    let result = blank model (List.fold_left add 0 arrays) in
    ignore (List.fold_left (fun offset a -> move a 0 result offset (length a); offset + length a) 0 arrays);
    result

let append (a : 'a array) (b : 'a array) : 'a array = concat [ a; b ]

let fill (a : 'a array) (offset : int) (count : int) (x : 'a) : unit =
  if not (Text.within offset count (length a)) then invalid_arg "Array.fill";
  if Prim.is_int (Prim.cast x) then for i = offset to offset + count - 1 do store a i (Prim.cast x) done
  else for i = offset to offset + count - 1 do unsafe_set a i x done

let blit (source : 'a array) (from : int) (target : 'a array) (onto : int) (count : int) : unit =
  if Text.within from count (length source) && Text.within onto count (length target) then
    move source from target onto count
  else invalid_arg "Array.blit"

(* Iterators *)

let iter (f : 'a -> unit) (a : 'a array) : unit = for i = 0 to length a - 1 do f (unsafe_get a i) done
let iteri (f : int -> 'a -> unit) (a : 'a array) : unit = for i = 0 to length a - 1 do f i (unsafe_get a i) done
let map (f : 'a -> 'b) (a : 'a array) : 'b array = init (length a) (fun i -> f (unsafe_get a i))
let mapi (f : int -> 'a -> 'b) (a : 'a array) : 'b array = init (length a) (fun i -> f i (unsafe_get a i))

let fold_left (f : 'a -> 'b -> 'a) (init : 'a) (a : 'b array) : 'a =
  let result = ref init in
  for i = 0 to length a - 1 do result := f !result (unsafe_get a i) done;
  !result

let fold_right (f : 'b -> 'a -> 'a) (a : 'b array) (init : 'a) : 'a =
  let result = ref init in
  for i = length a - 1 downto 0 do result := f (unsafe_get a i) !result done;
  !result

let fold_left_map (f : 'a -> 'b -> 'a * 'c) (init : 'a) (a : 'b array) : 'a * 'c array =
  let state = ref init in
  let results = map (fun x -> let next, y = f !state x in state := next; y) a in
  (!state, results)

let to_list (a : 'a array) : 'a list =
  let list = ref [] in
  for i = length a - 1 downto 0 do list := unsafe_get a i :: !list done;
  !list

let of_list (list : 'a list) : 'a array =
  match list with
  | [] -> [||]
  | first :: _ ->
    let result = make (List.length list) first in
    let rec from i = function [] -> result | x :: rest -> unsafe_set result i x; from (i + 1) rest in
    from 0 list

(* Two arrays *)

let common_length (caller : string) (a : 'a array) (b : 'b array) : int =
  if length a = length b then length a else invalid_arg caller
[@@private]

let iter2 (f : 'a -> 'b -> unit) (a : 'a array) (b : 'b array) : unit =
  for i = 0 to common_length "Array.iter2: arrays must have the same length" a b - 1 do
    f (unsafe_get a i) (unsafe_get b i)
  done

let map2 (f : 'a -> 'b -> 'c) (a : 'a array) (b : 'b array) : 'c array =
  let count = common_length "Array.map2: arrays must have the same length" a b in
  init count (fun i -> f (unsafe_get a i) (unsafe_get b i))

let split (pairs : ('a * 'b) array) : 'a array * 'b array = (map fst pairs, map snd pairs)

let combine (a : 'a array) (b : 'b array) : ('a * 'b) array =
  init (common_length "Array.combine" a b) (fun i -> (unsafe_get a i, unsafe_get b i))

(* Scanning *)

let any_index (count : int) (p : int -> bool) : bool =
  let i = ref 0 in
  while !i < count && not (p !i) do incr i done;
  !i < count
[@@private]

let exists (p : 'a -> bool) (a : 'a array) : bool = any_index (length a) (fun i -> p (unsafe_get a i))
let for_all (p : 'a -> bool) (a : 'a array) : bool = not (any_index (length a) (fun i -> not (p (unsafe_get a i))))
let mem (x : 'a) (a : 'a array) : bool = any_index (length a) (fun i -> Compare.same (unsafe_get a i) x)
let memq (x : 'a) (a : 'a array) : bool = any_index (length a) (fun i -> unsafe_get a i == x)

let exists2 (p : 'a -> 'b -> bool) (a : 'a array) (b : 'b array) : bool =
  any_index (common_length "Array.exists2" a b) (fun i -> p (unsafe_get a i) (unsafe_get b i))

let for_all2 (p : 'a -> 'b -> bool) (a : 'a array) (b : 'b array) : bool =
  not (any_index (common_length "Array.for_all2" a b) (fun i -> not (p (unsafe_get a i) (unsafe_get b i))))

let find_map (f : 'a -> 'b option) (a : 'a array) : 'b option =
  let rec from i =
    if i = length a then None else match f (unsafe_get a i) with None -> from (i + 1) | found -> found
  in
  from 0

let find_opt (p : 'a -> bool) (a : 'a array) : 'a option = find_map (fun x -> if p x then Some x else None) a

(* [sort] is a bottom-up heap sort with three children to a node. It is not stable, and programs print the same
   as under OCaml only because equal elements end up in the same places. *)

(* The greatest child of [node] in a heap of [size] elements; [size] or more if it has none. *)
let greatest_child (order : 'a -> 'a -> int) (a : 'a array) (size : int) (node : int) : int =
  let first = (3 * node) + 1 in
  let best = ref first in
  for child = first + 1 to first + 2 do
    if child < size && order (unsafe_get a !best) (unsafe_get a child) < 0 then best := child
  done;
  !best
[@@private]

let rec sink (order : 'a -> 'a -> int) (a : 'a array) (hole : int) (x : 'a) : unit =
  let child = greatest_child order a (length a) hole in
  if child < length a && order (unsafe_get a child) x > 0 then begin
    unsafe_set a hole (unsafe_get a child);
    sink order a child x
  end
  else unsafe_set a hole x
[@@private]

(* Moves a hole down to a leaf, and returns that. *)
let rec hollow (order : 'a -> 'a -> int) (a : 'a array) (size : int) (hole : int) : int =
  let child = greatest_child order a size hole in
  if child >= size then hole
  else begin
    unsafe_set a hole (unsafe_get a child);
    hollow order a size child
  end
[@@private]

let rec rise (order : 'a -> 'a -> int) (a : 'a array) (hole : int) (x : 'a) : unit =
  let parent = (hole - 1) / 3 in
  if hole > 0 && order (unsafe_get a parent) x < 0 then begin
    unsafe_set a hole (unsafe_get a parent);
    rise order a parent x
  end
  else unsafe_set a hole x
[@@private]

let sort (order : 'a -> 'a -> int) (a : 'a array) : unit =
  for node = ((length a + 1) / 3) - 1 downto 0 do sink order a node (unsafe_get a node) done;
  for last = length a - 1 downto 1 do
    let displaced = unsafe_get a last in
    unsafe_set a last (unsafe_get a 0);
    rise order a (hollow order a last 0) displaced
  done

(* [stable_sort] is a merge sort that borrows half as much space again. *)

(* Merges a run of [left] and one of [right] into [target]. Either may lie at the end of the target's range. *)
let merge (order : 'a -> 'a -> int) (left : 'a array) (left_from : int) (left_count : int) (right : 'a array)
    (right_from : int) (right_count : int) (target : 'a array) (onto : int) : unit =
  let left_stop = left_from + left_count and right_stop = right_from + right_count in
  let i = ref left_from and j = ref right_from and next = ref onto in
  while !i < left_stop && !j < right_stop do
    let x = unsafe_get left !i and y = unsafe_get right !j in
    if order x y <= 0 then (unsafe_set target !next x; incr i) else (unsafe_set target !next y; incr j);
    incr next
  done;
  if !i < left_stop then move left !i target !next (left_stop - !i) else move right !j target !next (right_stop - !j)
[@@private]

let short_run : int = 5 [@@private]

(* Sorts [count] elements of [a] into [target], and leaves junk where they were. Only a short run may be sorted
   onto itself. *)
let rec sort_into (order : 'a -> 'a -> int) (a : 'a array) (from : int) (target : 'a array) (onto : int)
    (count : int) : unit =
  if count <= short_run then
    for i = 0 to count - 1 do
      let x = unsafe_get a (from + i) and hole = ref (onto + i) in
      while !hole > onto && order (unsafe_get target (!hole - 1)) x > 0 do
        unsafe_set target !hole (unsafe_get target (!hole - 1));
        decr hole
      done;
      unsafe_set target !hole x
    done
  else sort_halves order a from target (onto + (count / 2)) target onto count
[@@private]

(* The upper half is sorted into [spare], and the lower half into the room that this leaves. *)
and sort_halves (order : 'a -> 'a -> int) (a : 'a array) (from : int) (spare : 'a array) (spare_from : int)
    (target : 'a array) (onto : int) (count : int) : unit =
  let lower = count / 2 in
  let upper = count - lower in
  sort_into order a (from + lower) spare spare_from upper;
  sort_into order a from a (from + upper) lower;
  merge order a (from + upper) lower spare spare_from upper target onto
[@@private]

let stable_sort (order : 'a -> 'a -> int) (a : 'a array) : unit =
  let count = length a in
  if count <= short_run then sort_into order a 0 a 0 count
  else sort_halves order a 0 (blank a (count - (count / 2))) 0 a 0 count

let fast_sort (order : 'a -> 'a -> int) (a : 'a array) : unit = stable_sort order a
