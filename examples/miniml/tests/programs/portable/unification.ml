(* Type inference by mutable links: old blocks keep coming to point at new ones. *)

type ty = Int | Arrow of ty * ty | Var of variable
and variable = { mutable link : ty option }

type term = Number | Name of string | Fun of string * term | Apply of term * term

exception Mismatch of string

let rec resolve = function
  | Var ({ link = Some t } as v) -> let t = resolve t in v.link <- Some t; t
  | t -> t

let rec occurs v t = match resolve t with Var w -> v == w | Arrow (a, b) -> occurs v a || occurs v b | Int -> false

let rec unify a b =
  match (resolve a, resolve b) with
  | Int, Int -> ()
  | Var v, Var w when v == w -> ()
  | Var v, t | t, Var v -> if occurs v t then raise (Mismatch "cyclic") else v.link <- Some t
  | Arrow (a, b), Arrow (c, d) -> unify a c; unify b d
  | Int, Arrow _ | Arrow _, Int -> raise (Mismatch "clash")

let fresh () = Var { link = None }

let rec infer env = function
  | Number -> Int
  | Name x -> List.assoc x env
  | Fun (x, body) -> let t = fresh () in Arrow (t, infer ((x, t) :: env) body)
  | Apply (f, x) -> let result = fresh () in unify (infer env f) (Arrow (infer env x, result)); result

let show t =
  let names = ref [] in
  let rec show nested t =
    match resolve t with
    | Int -> "int"
    | Var v ->
      if not (List.mem_assq v !names) then names := (v, Char.chr (97 + List.length !names)) :: !names;
      Printf.sprintf "'%c" (List.assq v !names)
    | Arrow (a, b) ->
      let left = show true a in
      let text = left ^ " -> " ^ show false b in
      if nested then "(" ^ text ^ ")" else text
  in
  show false t

let () =
  let ( $ ) f x = Apply (f, x) and x = Name "x" and y = Name "y" and z = Name "z" in
  let k = Fun ("x", Fun ("y", x)) and s = Fun ("x", Fun ("y", Fun ("z", x $ z $ (y $ z)))) in
  List.iter
    (fun term -> print_endline (try show (infer [] term) with Mismatch why -> why))
    [ k; s; s $ k $ k; s $ (k $ s) $ k; k $ Number; Fun ("x", x $ x); Number $ k ]
