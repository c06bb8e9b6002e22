(* Generalisation, the value restriction, and one function used at every representation. *)

let id x = x
let pair a b = (a, b)
let compose f g x = f (g x)
let empty = []
let nothing = (None, fun x -> x)

let () =
  let swap (a, b) = (b, a) in
  let n, s = swap (pair (id "one") (id 1)) and c, x = swap (pair (id 2.5) 'c') in
  Printf.printf "%d %s %c %g\n" n s c x;
  Printf.printf "%d %d\n" (List.length (1 :: empty)) (List.length ("a" :: "b" :: empty));
  Printf.printf "%d %s\n" (snd nothing 1) (snd nothing "s");
  print_endline (compose string_of_float (compose float String.length) "four")

(* Not generalised: the first use settles the type. *)
let remembered = ref []
let map_id = List.map id

let () =
  remembered := map_id [ 1.5; 2.5 ];
  Printf.printf "%g\n" (List.fold_left ( +. ) 0. !remembered)

(* Generic code meets flat float arrays. *)
let twins x = [| x; x |]
let last a = a.(Array.length a - 1)
let rotate a = let first = a.(0) in a.(0) <- last a; a.(Array.length a - 1) <- first
let largest a = Array.fold_left max a.(0) a
let first_of_two = function [| x; _ |] -> Some x | _ -> None

let exercise show a b =
  let cells = Array.append (twins a) [| b |] in
  rotate cells;
  Array.iter (fun x -> print_string (show x ^ " ")) cells;
  print_endline (show (largest cells) ^ " " ^ show (Option.get (first_of_two (twins b))))

let () =
  exercise string_of_int 1 2;
  exercise string_of_float 1.5 (-2.5);
  exercise id "a" "b";
  exercise (fun (x, y) -> string_of_float (x +. y)) (1., 2.) (3., 4.);
  let floats = twins 0.25 in
  floats.(1) <- floats.(0) +. 1.;
  Printf.printf "%g %b\n" (last floats) (floats = [| 0.25; 1.25 |])

let zero _ x = x
let next n f x = f (n f x)
let times m n f = m (n f)
let () = print_endline (times (next (next zero)) (next (next (next zero))) (fun s -> s ^ "*") "")
