(* Running out of stack is an exception, and the program goes on. *)

let rec endless n = 1 + endless (n + 1)
let rec ping n = if n < 0 then 0. else 1. +. pong (n + 1) and pong n = 2. *. ping (n + 1)
let rec through_handlers n = try 1 + through_handlers (n + 1) with Not_found -> 0
let rec through_closures f = 1 + List.fold_left (fun _ g -> through_closures g) 0 [ f ]
let attempt f = print_endline (match f () with _ -> "returned" | exception Stack_overflow -> "overflow")

let () =
  let kept = List.init 5 string_of_int in
  attempt (fun () -> endless 0);
  attempt (fun () -> ping 0);
  attempt (fun () -> through_handlers 0);
  attempt (fun () -> through_closures succ);
  print_endline (String.concat "," kept)
