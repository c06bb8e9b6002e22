(* Megabytes of short-lived trees beside a few that live long. *)

type tree = Leaf | Node of tree * int * tree

let rec build depth label = if depth = 0 then Leaf else Node (build (depth - 1) (2 * label), label, build (depth - 1) (label + 1))
let rec sum = function Leaf -> 0 | Node (left, label, right) -> (sum left + label + sum right) land 0xffffff

let () =
  let lasting = build 8 1 and recent = Array.make 8 Leaf and total = ref 0 in
  for round = 0 to 999 do
    let tree = build (3 + (round mod 5)) round in
    total := (!total + sum tree + sum recent.(round * 3 mod 8)) land 0xffffff;
    recent.(round mod 8) <- tree
  done;
  Printf.printf "%d %d\n" !total (sum lasting)
