(* Chained buckets, newest binding first. Their number is a power of two that doubles when they hold more than
   two bindings each. A chain is never changed in place, so an iteration survives changes to the table. *)

type ('a, 'b) chain = End | Binding of 'a * 'b * ('a, 'b) chain [@@private]

type ('a, 'b) t = { mutable count : int; mutable buckets : ('a, 'b) chain array; initial : int } [@@private]

type statistics = { num_bindings : int; num_buckets : int; max_bucket_length : int; bucket_histogram : int array }

let seeded_hash_param (meaningful : int) (total : int) (seed : int) (x : 'a) : int = Hash.hash meaningful total seed x
let hash_param (meaningful : int) (total : int) (x : 'a) : int = Hash.hash meaningful total 0 x
let seeded_hash (seed : int) (x : 'a) : int = Hash.hash 10 100 seed x
let hash (x : 'a) : int = Hash.hash 10 100 0 x

(* The order of iteration is unspecified, and a fixed one is among those allowed. *)
let randomize () : unit = ()

let create (size : int) : ('a, 'b) t =
  let initial = ref 16 in
  while !initial < size && 2 * !initial <= Prim.max_words do initial := 2 * !initial done;
  { count = 0; buckets = Array.make !initial End; initial = !initial }

let length (table : ('a, 'b) t) : int = table.count
let copy (table : ('a, 'b) t) : ('a, 'b) t = { table with buckets = Array.copy table.buckets }

let clear (table : ('a, 'b) t) : unit =
  if table.count > 0 then Array.fill table.buckets 0 (Array.length table.buckets) End;
  table.count <- 0

let reset (table : ('a, 'b) t) : unit =
  table.buckets <- Array.make table.initial End;
  table.count <- 0

let slot (buckets : ('a, 'b) chain array) (key : 'a) : int = hash key land (Array.length buckets - 1) [@@private]

(* The bindings of [chain] that come before its suffix [stop], reversed, in front of [onto]. *)
let rec reverse_until (stop : ('a, 'b) chain) (chain : ('a, 'b) chain) (onto : ('a, 'b) chain) : ('a, 'b) chain =
  match chain with
  | Binding (key, data, rest) when chain != stop -> reverse_until stop rest (Binding (key, data, onto))
  | _ -> onto
[@@private]

(* Puts [tail] in the place of a [suffix] of bucket [i]. *)
let graft (table : ('a, 'b) t) (i : int) (suffix : ('a, 'b) chain) (tail : ('a, 'b) chain) : unit =
  table.buckets.(i) <- reverse_until End (reverse_until suffix table.buckets.(i) End) tail
[@@private]

let rec push_all (buckets : ('a, 'b) chain array) (chain : ('a, 'b) chain) : unit =
  match chain with
  | End -> ()
  | Binding (key, data, rest) ->
    let i = slot buckets key in
    buckets.(i) <- Binding (key, data, buckets.(i));
    push_all buckets rest
[@@private]

(* The table changes only at the end, so running out of memory leaves it whole. *)
let grow (table : ('a, 'b) t) : unit =
  let buckets = Array.make (2 * Array.length table.buckets) End in
  Array.iter (fun chain -> push_all buckets (reverse_until End chain End)) table.buckets;
  table.buckets <- buckets
[@@private]

let insert (table : ('a, 'b) t) (i : int) (key : 'a) (data : 'b) : unit =
  table.buckets.(i) <- Binding (key, data, table.buckets.(i));
  table.count <- table.count + 1;
  let room = 2 * Array.length table.buckets in
  if table.count > room && room <= Prim.max_words then grow table
[@@private]

(* The chain from the first binding of [key] on. *)
let rec search (key : 'a) (chain : ('a, 'b) chain) : ('a, 'b) chain =
  match chain with Binding (k, _, rest) when not (Compare.same key k) -> search key rest | _ -> chain
[@@private]

let lookup (table : ('a, 'b) t) (key : 'a) : ('a, 'b) chain = search key table.buckets.(slot table.buckets key)
[@@private]

let add (table : ('a, 'b) t) (key : 'a) (data : 'b) : unit = insert table (slot table.buckets key) key data
let mem (table : ('a, 'b) t) (key : 'a) : bool = lookup table key != End

let find (table : ('a, 'b) t) (key : 'a) : 'b =
  match lookup table key with Binding (_, data, _) -> data | End -> raise Not_found

let find_opt (table : ('a, 'b) t) (key : 'a) : 'b option =
  match lookup table key with Binding (_, data, _) -> Some data | End -> None

let find_all (table : ('a, 'b) t) (key : 'a) : 'b list =
  let rec gather found = function
    | Binding (_, data, rest) -> gather (data :: found) (search key rest)
    | End -> List.rev found
  in
  gather [] (lookup table key)

let replace (table : ('a, 'b) t) (key : 'a) (data : 'b) : unit =
  let i = slot table.buckets key in
  match search key table.buckets.(i) with
  | Binding (_, _, rest) as old -> graft table i old (Binding (key, data, rest))
  | End -> insert table i key data

let remove (table : ('a, 'b) t) (key : 'a) : unit =
  let i = slot table.buckets key in
  match search key table.buckets.(i) with
  | Binding (_, _, rest) as old ->
    graft table i old rest;
    table.count <- table.count - 1
  | End -> ()

let rec fold_chain (f : 'a -> 'b -> 'c -> 'c) (init : 'c) (chain : ('a, 'b) chain) : 'c =
  match chain with End -> init | Binding (key, data, rest) -> fold_chain f (f key data init) rest
[@@private]

let fold (f : 'a -> 'b -> 'c -> 'c) (table : ('a, 'b) t) (init : 'c) : 'c =
  Array.fold_left (fun result chain -> fold_chain f result chain) init table.buckets

let iter (f : 'a -> 'b -> unit) (table : ('a, 'b) t) : unit = fold (fun key data () -> f key data) table ()
let chain_length (chain : ('a, 'b) chain) : int = fold_chain (fun _ _ n -> n + 1) 0 chain [@@private]

let filter_map_inplace (f : 'a -> 'b -> 'b option) (table : ('a, 'b) t) : unit =
  let keep key data kept = match f key data with Some data -> Binding (key, data, kept) | None -> kept in
  let buckets = table.buckets in
  for i = 0 to Array.length buckets - 1 do
    let kept = reverse_until End (fold_chain keep End buckets.(i)) End in
    table.count <- table.count - chain_length buckets.(i) + chain_length kept;
    buckets.(i) <- kept
  done

let stats (table : ('a, 'b) t) : statistics =
  let lengths = Array.map chain_length table.buckets in
  let max_bucket_length = Array.fold_left max 0 lengths in
  let bucket_histogram = Array.make (max_bucket_length + 1) 0 in
  Array.iter (fun n -> bucket_histogram.(n) <- bucket_histogram.(n) + 1) lengths;
  { num_bindings = table.count; num_buckets = Array.length lengths; max_bucket_length; bucket_histogram }
