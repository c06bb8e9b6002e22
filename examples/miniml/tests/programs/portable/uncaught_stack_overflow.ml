(* An overflow that nothing catches ends the program like any exception. *)

let rec depth n = 1 + depth (n + 1)
let () = print_string "buffered output survives"; print_int (depth 0)
