(* Parameterised and mutually recursive types, abbreviations and annotations. *)

type 'a tree = Node of 'a * 'a forest
and 'a forest = Empty | Trees of 'a tree * 'a forest

type ('l, 'r) either = Left of 'l | Right of 'r
type 'a pair = 'a * 'a
type 'a printer = 'a -> string

let rec size (Node (_, children) : 'a tree) : int = 1 + forest_size children
and forest_size : 'a forest -> int = function Empty -> 0 | Trees (t, rest) -> size t + forest_size rest

let rec map f (Node (x, children)) = let y = f x in Node (y, map_forest f children)
and map_forest f = function Empty -> Empty | Trees (t, rest) -> let t = map f t in Trees (t, map_forest f rest)

let rec show (item : 'a printer) : 'a tree printer =
 fun (Node (x, children)) ->
  let rec all = function Empty -> "" | Trees (t, rest) -> " " ^ show item t ^ all rest in
  "(" ^ item x ^ all children ^ ")"

let rec binomial rank = Node (rank, below rank)
and below rank = if rank = 0 then Empty else Trees (binomial (rank - 1), below (rank - 1))

let either (left : 'l printer) (right : 'r printer) : (_, _) either printer = function
  | Left l -> left l
  | Right r -> right r

let () =
  let tree = binomial 3 in
  print_endline (show string_of_int tree);
  let mixed = map (fun n -> if n mod 2 = 0 then Left (float n) else Right (n > 1)) tree in
  print_endline (show (either string_of_float string_of_bool) mixed);
  Printf.printf "%d\n" (size (binomial 6))

(* One argument that is a tuple, against two arguments. *)
type wrapped = One of (int * int) | Two of int * int | Alias of int pair

let total = function One p | Alias p -> fst p + snd p | Two (a, b) -> a * b
let is_two = function Two _ -> true | One (_, _) | Alias _ -> false

let () =
  let p = ((3, 4) : int pair) in
  List.iter (fun w -> Printf.printf "%d %b\n" (total w) (is_two w)) [ One p; One (1, 2); Two (3, 4); Alias (5, 6) ]

type step = { label : string; next : outcome }
and outcome = Done | Then of (int -> step)

let rec countdown n = { label = string_of_int n; next = (if n <= 0 then Done else Then (fun k -> countdown (n - k))) }
let rec follow s = print_string s.label; match s.next with Done -> print_newline () | Then f -> follow (f 2)
let () = follow (countdown 8)
