(* exit passes every handler, runs each at_exit function once, last first, and flushes. *)

let () =
  at_exit (fun () -> print_string " first");
  at_exit (fun () -> print_string " second"; exit 7);
  at_exit (fun () -> print_string " third")

let () = try print_string "leaving"; 1 + exit 3 |> print_int with _ -> print_string "caught"
let () = print_string "never"
