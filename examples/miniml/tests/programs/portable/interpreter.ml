(* A lexer, a parser and an evaluator for a small functional language. *)

type token = Number of int | Word of string | Symbol of char

type term =
  | Const of int
  | Var of string
  | Binary of char * term * term
  | If of term * term * term
  | Fun of string * term
  | Apply of term * term

type value = Int of int | Closure of string * term * (string * value) list

exception Error of string

let tokens text =
  let rec span p i = if i < String.length text && p text.[i] then span p (i + 1) else i in
  let rec from i =
    let word p make = let j = span p i in make (String.sub text i (j - i)) :: from j in
    if i = String.length text then []
    else
      match text.[i] with
      | ' ' -> from (i + 1)
      | '0' .. '9' -> word (function '0' .. '9' -> true | _ -> false) (fun s -> Number (int_of_string s))
      | 'a' .. 'z' -> word (fun c -> c >= 'a' && c <= 'z') (fun s -> Word s)
      | c -> Symbol c :: from (i + 1)
  in
  from 0

let expect token = function first :: rest when first = token -> rest | _ -> raise (Error "syntax")

let rec term = function
  | Symbol '\\' :: Word x :: Symbol '.' :: rest -> let body, rest = term rest in (Fun (x, body), rest)
  | Word "if" :: rest ->
    let test, rest = term rest in
    let yes, rest = term (expect (Symbol '?') rest) in
    let no, rest = term (expect (Symbol ':') rest) in
    (If (test, yes, no), rest)
  | input -> chain "+-" (chain "*/" application) input

and chain operators operand input =
  let rec more (left, rest) =
    match rest with
    | Symbol c :: rest when String.contains operators c -> let right, rest = operand rest in more (Binary (c, left, right), rest)
    | _ -> (left, rest)
  in
  more (operand input)

and application input =
  let rec more f rest = match atom rest with Some (x, rest) -> more (Apply (f, x)) rest | None -> (f, rest) in
  match atom input with Some (f, rest) -> more f rest | None -> raise (Error "syntax")

and atom = function
  | Number n :: rest -> Some (Const n, rest)
  | Word x :: rest -> Some (Var x, rest)
  | Symbol '(' :: rest -> let t, rest = term rest in Some (t, expect (Symbol ')') rest)
  | _ -> None

let rec eval env = function
  | Const n -> Int n
  | Var x -> ( try List.assoc x env with Not_found -> raise (Error ("unbound " ^ x)))
  | Binary (c, a, b) -> Int (List.assoc c [ ('+', ( + )); ('-', ( - )); ('*', ( * )); ('/', ( / )) ] (int env a) (int env b))
  | If (test, yes, no) -> eval env (if int env test <> 0 then yes else no)
  | Fun (x, body) -> Closure (x, body, env)
  | Apply (f, argument) -> (
    match eval env f with
    | Closure (x, body, captured) -> eval ((x, eval env argument) :: captured) body
    | Int _ -> raise (Error "not a function"))

and int env t = match eval env t with Int n -> n | Closure _ -> raise (Error "not a number")

let () =
  List.iter
    (fun text ->
      match int [] (fst (term (tokens text))) with
      | n -> Printf.printf "%s = %d\n" text n
      | exception Error why -> Printf.printf "%s: %s\n" text why
      | exception Division_by_zero -> Printf.printf "%s: division by zero\n" text)
    [ "1 + 2 * (3 - 10) / 2"; "(\\f. \\x. f (f x)) (\\n. n * n) 3"; "(\\f. f f 10) (\\f. \\n. if n ? n * f f (n - 1) : 1)";
      "1 / (2 - 2)"; "1 2"; "y + 1"; "(1 +"; "\\x. x" ]
