(* Loops that never allocate still see signals, and keep their references across a collection. *)

let alarm () = ignore (Unix.setitimer ITIMER_REAL { it_interval = 0.; it_value = 0.01 })
let stop = ref false

let[@inline never] rec ping cell = if !stop then !cell else pong cell
and[@inline never] pong cell = ping cell

let () =
  Sys.set_signal Sys.sigalrm (Signal_handle (fun _ -> Gc.compact (); stop := true));
  let cell = Sys.opaque_identity (ref 42) in
  alarm ();
  while not !stop do () done;
  stop := false;
  alarm ();
  print_int (ping (Sys.opaque_identity (ref !cell)));
  Sys.set_signal Sys.sigalrm (Signal_handle (fun _ -> raise Exit));
  let turns = ref 0 in
  try alarm (); while true do incr turns done
  with Exit -> print_string (if !turns > 0 then " turned" else " lost its variable")
