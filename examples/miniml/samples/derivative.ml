(* Symbolic differentiation: variants, pattern matching and operators of one's own. *)

type expr = Const of int | X | Sum of expr * expr | Product of expr * expr | Power of expr * int

(* These build expressions, and simplify as they go. *)

let ( +: ) (a : expr) (b : expr) : expr =
  match (a, b) with
  | Const m, Const n -> Const (m + n)
  | Const 0, e | e, Const 0 -> e
  | _ -> Sum (a, b)

let rec ( *: ) (a : expr) (b : expr) : expr =
  match (a, b) with
  | Const m, Const n -> Const (m * n)
  | Const 0, _ | _, Const 0 -> Const 0
  | Const 1, e | e, Const 1 -> e
  | Const m, Product (Const n, e) -> Const (m * n) *: e
  | _, Const _ -> b *: a
  | _ -> Product (a, b)

let ( **: ) (base : expr) (exponent : int) : expr =
  match exponent with 0 -> Const 1 | 1 -> base | _ -> Power (base, exponent)

let rec derive : expr -> expr = function
  | Const _ -> Const 0
  | X -> Const 1
  | Sum (a, b) -> derive a +: derive b
  | Product (a, b) -> (derive a *: b) +: (a *: derive b)
  | Power (base, n) -> Const n *: (base **: (n - 1)) *: derive base

(* Parentheses go round whatever binds less tightly than its [context] does. *)
let rec show (context : int) (e : expr) : string =
  let binding level text = if level < context then "(" ^ text ^ ")" else text in
  match e with
  | Const n -> string_of_int n
  | X -> "x"
  | Sum (a, b) -> binding 1 (show 1 a ^ " + " ^ show 1 b)
  | Product (a, b) -> binding 2 (show 2 a ^ " " ^ show 2 b)
  | Power (base, n) -> binding 3 (Printf.sprintf "%s^%d" (show 4 base) n)

let () =
  let e = ref ((((Const 2 *: X) +: Const 1) **: 3) +: (Const 5 *: (X **: 2))) in
  for order = 0 to 4 do
    Printf.printf "%-5s = %s\n" ("f" ^ String.make order '\'') (show 0 !e);
    e := derive !e
  done
