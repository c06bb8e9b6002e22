(* Nested, or, as, constant, range, record, list and array patterns, and guards. *)

type shape = Dot | Line of int | Box of int * int | Group of shape list | Named of string * shape
type person = { name : string; age : int; pet : shape option }

let rec describe = function
  | Dot | Line 0 | Box (0, 0) | Group [] -> "nothing"
  | Line n | Box (n, 0) | Box (0, n) -> "line " ^ string_of_int n
  | Box (w, h) when w = h -> "square"
  | Box _ -> "box"
  | Group [ only ] | Named ("", only) -> describe only
  | Group ((Dot as first) :: (_ :: _ as rest)) -> describe first ^ " and " ^ string_of_int (List.length rest)
  | Group (_ :: Named (name, _) :: _) | Named (_, Named (name, _)) -> "inner " ^ name
  | Group _ -> "group"
  | Named (name, (Dot | Line _)) -> "thin " ^ name
  | Named (name, _) -> name

let () =
  List.iter (fun s -> print_endline (describe s))
    [ Dot; Line 0; Line 2; Box (0, 0); Box (3, 0); Box (0, 4); Box (2, 2); Box (1, 2); Group []; Group [ Line 5 ];
      Named ("", Box (1, 1)); Group [ Dot; Dot; Dot ]; Group [ Line 1; Named ("x", Dot) ];
      Named ("a", Named ("b", Dot)); Group [ Line 1; Dot ]; Named ("t", Line 1); Named ("n", Group []) ]

let classify = function
  | 'a' | 'e' | 'i' | 'o' | 'u' -> 'v'
  | 'a' .. 'z' | 'A' .. 'Z' -> 'l'
  | '0' .. '9' as digit -> digit
  | '\000' .. '\031' | '\127' .. '\255' -> '?'
  | _ -> '.'

let () = print_endline (String.map classify "aAzZe09/:@[`{\000\031 \127\255")

let greet = function
  | { name = "root"; _ } -> "hello, root"
  | { age = 0 | 1 | 2; name; _ } -> "baby " ^ name
  | { pet = Some (Named (pet, _)); name; age } when age < 18 -> name ^ " with " ^ pet
  | { pet = None; _ } as p -> p.name ^ " alone"
  | { name; _ } -> name

let () =
  List.iter (fun (name, age, pet) -> print_endline (greet { name; age; pet }))
    [ ("root", 1, None); ("al", 2, None); ("bo", 9, Some (Named ("rex", Dot))); ("cy", 40, None);
      ("di", 40, Some (Named ("tom", Dot))) ]

let ints = function [||] -> 0 | [| x |] -> x | [| 0; y |] | [| y; _ |] -> y | [| _; _; z |] -> -z | _ -> 99
let floats = function [| 0.; y |] -> y | [| x; _ |] -> x | [||] -> -1. | _ -> -2.

let () =
  List.iter (fun a -> Printf.printf "%d " (ints a)) [ [||]; [| 4 |]; [| 0; 5 |]; [| 6; 7 |]; [| 1; 2; 3 |]; Array.make 4 0 ];
  List.iter (fun a -> Printf.printf "%g " (floats a)) [ [| -0.; 1.5 |]; [| 2.5; 0. |]; [||]; [| 1. |] ];
  print_newline ()

(* A guard that fails passes on to the next case, and runs once even under an or-pattern. *)
let guarded pair =
  let test tag result = print_string tag; result in
  match pair with
  | (0, _ | _, 0) when test "a" (fst pair > 5) -> 1
  | 0, _ when test "b" false -> 2
  | _, 0 when test "c" true -> 3
  | 0, _ -> 4
  | _ -> 5

let () = List.iter (fun p -> Printf.printf "%d " (guarded p)) [ (9, 0); (0, 9); (0, 0); (1, 1) ]; print_newline ()

let ((left, right) as both), { age; _ } = ((1, 2), { name = ""; age = 3; pet = None })
let size (Ok n | Error n) (() : unit) = n
let () = Printf.printf "%d %d\n" (left + right + fst both + age) (size (Error 8) ())
