(* A top-level pattern can fail too. *)

[@@@warning "-8"]

let [ a; b ] = List.map succ [ 1; 2 ]
let () = Printf.printf "%d %d\n" a b
let (Some c) = List.nth_opt [ a ] b
let () = print_int c
