(* Balancing by one deep or-pattern. *)

type colour = Red | Black
type 'a tree = Leaf | Node of colour * 'a tree * 'a * 'a tree

let balance = function
  | Black, Node (Red, Node (Red, a, x, b), y, c), z, d
  | Black, Node (Red, a, x, Node (Red, b, y, c)), z, d
  | Black, a, x, Node (Red, Node (Red, b, y, c), z, d)
  | Black, a, x, Node (Red, b, y, Node (Red, c, z, d)) -> Node (Red, Node (Black, a, x, b), y, Node (Black, c, z, d))
  | colour, left, x, right -> Node (colour, left, x, right)

let insert tree x =
  let rec into = function
    | Leaf -> Node (Red, Leaf, x, Leaf)
    | Node (colour, left, y, right) as node ->
      if x < y then balance (colour, into left, y, right)
      else if x > y then balance (colour, left, y, into right)
      else node
  in
  match into tree with Node (_, left, y, right) -> Node (Black, left, y, right) | Leaf -> assert false

let rec fold f tree init = match tree with Leaf -> init | Node (_, l, x, r) -> fold f l (f x (fold f r init))

let rec black_height = function
  | Leaf -> 1
  | Node (Red, Node (Red, _, _, _), _, _) | Node (Red, _, _, Node (Red, _, _, _)) -> failwith "red under red"
  | Node (colour, left, _, right) ->
    let height = black_height left in
    assert (height = black_height right);
    if colour = Black then height + 1 else height

let () =
  let numbers = List.fold_left insert Leaf (List.init 120 (fun i -> i * 37 mod 101)) in
  Printf.printf "%d %b\n" (black_height numbers) (fold List.cons numbers [] = List.init 101 abs);
  let words = List.fold_left insert Leaf (String.split_on_char ' ' "the quick brown fox jumps over the lazy dog") in
  print_endline (String.concat " " (fold List.cons words []))
