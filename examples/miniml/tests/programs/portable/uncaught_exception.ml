(* An uncaught exception runs the at_exit functions, flushes and exits with 2. *)

exception Broken of string * int * float

let () = at_exit (fun () -> print_string ", and at exit")
let () = print_string "before"
let () = List.iter (fun n -> if n = 2 then raise (Broken ("part", n, 0.5))) [ 1; 2; 3 ]
let () = print_string "never"
