(* Places where OCaml does not do the obvious thing. *)

let say text x = print_string text; x

(* A matched tuple is evaluated left to right, unless the match has a case for an exception. *)
let () = match (say "a" 1, say "b" 2) with _, _ -> print_newline ()
let () = match (say "a" 1, say "b" 2) with _, _ -> print_newline () | exception Exit -> ()

(* A [let] whose pattern has a constructor is a match. *)
let () = let _, _ = (say "c" 1, say "d" 2) in print_newline ()
let () = let _, () = (say "c" 1, say "d" ()) in print_newline ()

(* A match generalises as a [let] does. *)
let () = match fun x -> x with same -> Printf.printf "%d %s\n" (same 1) (same "one")

(* Each block of a [let rec] is finished before the next one is begun. *)
type ring = { left : ring; right : ring }

let rec first = print_string "1"; { left = (print_string "l"; second); right = (print_string "r"; first) }
and second = print_string "2"; { left = (print_string "L"; first); right = (print_string "R"; second) }

let () = Printf.printf " %b\n" (first.left.left == first)

(* An attribute ends a definition even after a semicolon. *)
let greet () = print_endline "hello"; [@@inline never]
let () = greet ()

(* A local function that is only called, from a closure and partly applied. *)
let scaled n (step : float) =
  let rec sum i total =
    if i = 0 then total else sum (i - 1) (List.hd (List.map (fun x -> sum 0 (x +. step)) [ total ]) +. float n)
  in
  let thrice = sum 3 in
  thrice 1.

let () = Printf.printf "%g\n" (scaled 2 0.5)
