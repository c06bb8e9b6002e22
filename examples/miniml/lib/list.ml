(* Every function here takes a bounded stack, however long the list, and calls its function argument in the
   order that OCaml's does. *)

type 'a t = 'a list = [] | ( :: ) of 'a * 'a list

let length (list : 'a list) : int =
  let rec count n = function [] -> n | _ :: rest -> count (n + 1) rest in
  count 0 list

let rec compare_lengths (a : 'a list) (b : 'b list) : int =
  match (a, b) with [], [] -> 0 | [], _ -> -1 | _, [] -> 1 | _ :: a, _ :: b -> compare_lengths a b

let rec compare_length_with (list : 'a list) (n : int) : int =
  match list with [] -> compare 0 n | _ :: rest -> if n <= 0 then 1 else compare_length_with rest (n - 1)

let cons (x : 'a) (rest : 'a list) : 'a list = x :: rest
let hd (list : 'a list) : 'a = match list with x :: _ -> x | [] -> failwith "hd"
let tl (list : 'a list) : 'a list = match list with _ :: rest -> rest | [] -> failwith "tl"

let rec drop (n : int) (list : 'a list) : 'a list =
  match list with _ :: rest when n > 0 -> drop (n - 1) rest | _ -> if n < 0 then invalid_arg "List.nth" else list
[@@private]

let nth (list : 'a list) (n : int) : 'a = match drop n list with x :: _ -> x | [] -> failwith "nth"
let nth_opt (list : 'a list) (n : int) : 'a option = match drop n list with x :: _ -> Some x | [] -> None
let rev_append (front : 'a list) (back : 'a list) : 'a list = Spine.rev_append front back
let rev (list : 'a list) : 'a list = Spine.rev_append list []
let append (front : 'a list) (back : 'a list) : 'a list = front @ back

let init (length : int) (f : int -> 'a) : 'a list =
  if length < 0 then invalid_arg "List.init";
  let reversed = ref [] in
  for i = 0 to length - 1 do reversed := f i :: !reversed done;
  rev !reversed

(* Iterators *)

let rec iter (f : 'a -> unit) (list : 'a list) : unit =
  match list with [] -> () | x :: rest -> f x; iter f rest

let iteri (f : int -> 'a -> unit) (list : 'a list) : unit =
  let rec from f i = function [] -> () | x :: rest -> f i x; from f (i + 1) rest in
  from f 0 list

let rec fold_left (f : 'a -> 'b -> 'a) (init : 'a) (list : 'b list) : 'a =
  match list with [] -> init | x :: rest -> fold_left f (f init x) rest

let fold_right (f : 'a -> 'b -> 'b) (list : 'a list) (init : 'b) : 'b =
  let rec fold f result = function [] -> result | x :: rest -> fold f (f x result) rest in
  fold f init (rev list)

let rev_map (f : 'a -> 'b) (list : 'a list) : 'b list =
  let rec onto f reversed = function [] -> reversed | x :: rest -> onto f (f x :: reversed) rest in
  onto f [] list

let rec map_within (room : int) (f : 'a -> 'b) (list : 'a list) : 'b list =
  match list with
  | [] -> []
  | x :: rest when room > 0 ->
    let y = f x in
    y :: map_within (room - 1) f rest
  | _ -> rev (rev_map f list)
[@@private]

let map (f : 'a -> 'b) (list : 'a list) : 'b list = map_within Spine.depth f list

let mapi (f : int -> 'a -> 'b) (list : 'a list) : 'b list =
  let rec from f i reversed = function [] -> rev reversed | x :: rest -> from f (i + 1) (f i x :: reversed) rest in
  from f 0 [] list

let filter_map (f : 'a -> 'b option) (list : 'a list) : 'b list =
  rev (fold_left (fun kept x -> match f x with Some y -> y :: kept | None -> kept) [] list)

let concat_map (f : 'a -> 'b list) (list : 'a list) : 'b list =
  rev (fold_left (fun reversed x -> rev_append (f x) reversed) [] list)

let concat (lists : 'a list list) : 'a list = fold_right append lists []
let flatten (lists : 'a list list) : 'a list = concat lists

let fold_left_map (f : 'a -> 'b -> 'a * 'c) (init : 'a) (list : 'b list) : 'a * 'c list =
  let rec fold state reversed = function
    | [] -> (state, rev reversed)
    | x :: rest ->
      let state, y = f state x in
      fold state (y :: reversed) rest
  in
  fold init [] list

(* Iterators over two lists *)

(* Fails in the name of [caller] on reaching the end of one list only. *)
let rec fold_both (caller : string) (f : 'a -> 'b -> 'c -> 'a) (init : 'a) (xs : 'b list) (ys : 'c list) : 'a =
  match (xs, ys) with
  | [], [] -> init
  | x :: xs, y :: ys -> fold_both caller f (f init x y) xs ys
  | _ -> invalid_arg caller
[@@private]

let rev_map_both (caller : string) (f : 'a -> 'b -> 'c) (xs : 'a list) (ys : 'b list) : 'c list =
  fold_both caller (fun reversed x y -> f x y :: reversed) [] xs ys
[@@private]

let iter2 (f : 'a -> 'b -> unit) (xs : 'a list) (ys : 'b list) : unit =
  fold_both "List.iter2" (fun () x y -> f x y) () xs ys

let map2 (f : 'a -> 'b -> 'c) (xs : 'a list) (ys : 'b list) : 'c list = rev (rev_map_both "List.map2" f xs ys)
let rev_map2 (f : 'a -> 'b -> 'c) (xs : 'a list) (ys : 'b list) : 'c list = rev_map_both "List.rev_map2" f xs ys

let fold_left2 (f : 'a -> 'b -> 'c -> 'a) (init : 'a) (xs : 'b list) (ys : 'c list) : 'a =
  fold_both "List.fold_left2" f init xs ys

let fold_right2 (f : 'a -> 'b -> 'c -> 'c) (xs : 'a list) (ys : 'b list) (init : 'c) : 'c =
  let pairs = rev_map_both "List.fold_right2" (fun x y -> (x, y)) xs ys in
  fold_left (fun result (x, y) -> f x y result) init pairs

(* Scanning *)

let rec for_all (p : 'a -> bool) (list : 'a list) : bool =
  match list with [] -> true | x :: rest -> p x && for_all p rest

let rec exists (p : 'a -> bool) (list : 'a list) : bool =
  match list with [] -> false | x :: rest -> p x || exists p rest

let rec any_pair_is (caller : string) (wanted : bool) (p : 'a -> 'b -> bool) (xs : 'a list) (ys : 'b list) : bool =
  match (xs, ys) with
  | [], [] -> false
  | x :: xs, y :: ys -> p x y = wanted || any_pair_is caller wanted p xs ys
  | _ -> invalid_arg caller
[@@private]

let for_all2 (p : 'a -> 'b -> bool) (xs : 'a list) (ys : 'b list) : bool =
  not (any_pair_is "List.for_all2" false p xs ys)

let exists2 (p : 'a -> 'b -> bool) (xs : 'a list) (ys : 'b list) : bool = any_pair_is "List.exists2" true p xs ys

let rec mem (x : 'a) (list : 'a list) : bool =
  match list with [] -> false | y :: rest -> Compare.same y x || mem x rest

let rec memq (x : 'a) (list : 'a list) : bool = match list with [] -> false | y :: rest -> y == x || memq x rest

(* Searching *)

let rec find (p : 'a -> bool) (list : 'a list) : 'a =
  match list with [] -> raise Not_found | x :: rest -> if p x then x else find p rest

let rec find_opt (p : 'a -> bool) (list : 'a list) : 'a option =
  match list with [] -> None | x :: rest -> if p x then Some x else find_opt p rest

let rec find_map (f : 'a -> 'b option) (list : 'a list) : 'b option =
  match list with [] -> None | x :: rest -> ( match f x with None -> find_map f rest | found -> found)

let filter (p : 'a -> bool) (list : 'a list) : 'a list =
  let rec sift p kept = function [] -> rev kept | x :: rest -> sift p (if p x then x :: kept else kept) rest in
  sift p [] list

let find_all (p : 'a -> bool) (list : 'a list) : 'a list = filter p list

let filteri (p : int -> 'a -> bool) (list : 'a list) : 'a list =
  let i = ref (-1) in
  filter (fun x -> incr i; p !i x) list

let partition (p : 'a -> bool) (list : 'a list) : 'a list * 'a list =
  let rec sift p yes no = function
    | [] -> (rev yes, rev no)
    | x :: rest -> if p x then sift p (x :: yes) no rest else sift p yes (x :: no) rest
  in
  sift p [] [] list

(* Association lists *)

(* The list from the first binding of [key] on. *)
let rec from_key (structural : bool) (key : 'a) (list : ('a * 'b) list) : ('a * 'b) list =
  match list with
  | (k, _) :: rest when not (k == key || (structural && Compare.same k key)) -> from_key structural key rest
  | _ -> list
[@@private]

let bound (list : ('a * 'b) list) : 'b = match list with (_, v) :: _ -> v | [] -> raise Not_found [@@private]
let bound_opt (list : ('a * 'b) list) : 'b option = match list with (_, v) :: _ -> Some v | [] -> None [@@private]

(* [list] without the first element of its own [suffix]. *)
let remove_at (suffix : 'a list) (list : 'a list) : 'a list =
  let rec copy before = function
    | x :: rest as here -> if here == suffix then rev_append before rest else copy (x :: before) rest
    | [] -> rev before
  in
  copy [] list
[@@private]

let assoc (key : 'a) (list : ('a * 'b) list) : 'b = bound (from_key true key list)
let assq (key : 'a) (list : ('a * 'b) list) : 'b = bound (from_key false key list)
let assoc_opt (key : 'a) (list : ('a * 'b) list) : 'b option = bound_opt (from_key true key list)
let assq_opt (key : 'a) (list : ('a * 'b) list) : 'b option = bound_opt (from_key false key list)
let mem_assoc (key : 'a) (list : ('a * 'b) list) : bool = from_key true key list != []
let mem_assq (key : 'a) (list : ('a * 'b) list) : bool = from_key false key list != []
let remove_assoc (key : 'a) (list : ('a * 'b) list) : ('a * 'b) list = remove_at (from_key true key list) list
let remove_assq (key : 'a) (list : ('a * 'b) list) : ('a * 'b) list = remove_at (from_key false key list) list
let split (pairs : ('a * 'b) list) : 'a list * 'b list = (map fst pairs, map snd pairs)

let combine (xs : 'a list) (ys : 'b list) : ('a * 'b) list =
  rev (rev_map_both "List.combine" (fun x y -> (x, y)) xs ys)

(* Sorting. Merging by tail calls reverses a run, so runs go up and down by turns. *)

type 'a sorter = { order : 'a -> 'a -> int; unique : bool } [@@private]
type rank = Earlier | Later | Repeated [@@private]

(* Where [x] belongs beside [y], which followed it in the input. *)
let rank (sorter : 'a sorter) (up : bool) (x : 'a) (y : 'a) : rank =
  let order = sorter.order x y in
  if order = 0 && sorter.unique then Repeated else if (order <= 0) = up then Earlier else Later
[@@private]

let rec rev_merge (sorter : 'a sorter) (up : bool) (xs : 'a list) (ys : 'a list) (merged : 'a list) : 'a list =
  match (xs, ys) with
  | [], rest | rest, [] -> rev_append rest merged
  | x :: more_xs, y :: more_ys ->
    let order = sorter.order x y in
    if order = 0 && sorter.unique then rev_merge sorter up more_xs more_ys (x :: merged)
    else if (order <= 0) = up then rev_merge sorter up more_xs ys (x :: merged)
    else rev_merge sorter up xs more_ys (y :: merged)
[@@private]

let sort_two (sorter : 'a sorter) (up : bool) (x : 'a) (y : 'a) : 'a list =
  match rank sorter up x y with Earlier -> [ x; y ] | Later -> [ y; x ] | Repeated -> [ x ]
[@@private]

let sort_three (sorter : 'a sorter) (up : bool) (x : 'a) (y : 'a) (z : 'a) : 'a list =
  match rank sorter up x y with
  | Repeated -> sort_two sorter up y z
  | Earlier -> (
    match rank sorter up y z with
    | Earlier -> [ x; y; z ]
    | Repeated -> [ x; y ]
    | Later -> sort_two sorter up x z @ [ y ])
  | Later -> (
    match rank sorter up x z with
    | Earlier -> [ y; x; z ]
    | Repeated -> [ y; x ]
    | Later -> sort_two sorter up y z @ [ x ])
[@@private]

(* Takes [count] >= 2 elements off [input] and sorts them. *)
let rec sort_run (sorter : 'a sorter) (up : bool) (count : int) (input : 'a list) : 'a list * 'a list =
  match (count, input) with
  | 2, x :: y :: rest -> (sort_two sorter up x y, rest)
  | 3, x :: y :: z :: rest -> (sort_three sorter up x y z, rest)
  | _ ->
    let half = count lsr 1 in
    let xs, rest = sort_run sorter (not up) half input in
    let ys, rest = sort_run sorter (not up) (count - half) rest in
    (rev_merge sorter (not up) xs ys [], rest)
[@@private]

let sort_with (sorter : 'a sorter) (list : 'a list) : 'a list =
  match list with [] | [ _ ] -> list | _ -> fst (sort_run sorter true (length list) list)
[@@private]

let sort (order : 'a -> 'a -> int) (list : 'a list) : 'a list = sort_with { order; unique = false } list
let stable_sort (order : 'a -> 'a -> int) (list : 'a list) : 'a list = sort order list
let fast_sort (order : 'a -> 'a -> int) (list : 'a list) : 'a list = sort order list
let sort_uniq (order : 'a -> 'a -> int) (list : 'a list) : 'a list = sort_with { order; unique = true } list

let merge (order : 'a -> 'a -> int) (xs : 'a list) (ys : 'a list) : 'a list =
  rev (rev_merge { order; unique = false } true xs ys [])

(* Comparison *)

let rec equal (same : 'a -> 'a -> bool) (xs : 'a list) (ys : 'a list) : bool =
  match (xs, ys) with [], [] -> true | x :: xs, y :: ys -> same x y && equal same xs ys | _ -> false

let rec compare (order : 'a -> 'a -> int) (xs : 'a list) (ys : 'a list) : int =
  match (xs, ys) with
  | x :: xs, y :: ys -> ( match order x y with 0 -> compare order xs ys | different -> different)
  | _ -> compare_lengths xs ys
