(* Array, on integers, flat floats and boxed values alike. *)

let exercise show item =
  let print a = Array.iter (fun x -> print_string (show x ^ " ")) a; print_string "| " in
  let a = Array.init 6 item in
  List.iter print
    [ Array.make 2 (item 9); Array.sub a 2 3; Array.sub a 6 0; Array.append a [||]; Array.append [||] a;
      Array.concat [ [||]; Array.sub a 4 2; [| item 7 |] ]; Array.concat []; Array.of_list (List.rev (Array.to_list a));
      Array.mapi (fun i _ -> item (i * i)) a; Array.map2 max a (Array.make 6 (item 3)) ];
  let b = Array.copy a in
  Array.blit b 0 b 2 4; print b;
  Array.blit b 3 b 1 3; print b;
  Array.blit a 5 b 0 1; Array.fill b 4 2 (item 8); Array.set b 1 (Array.get a 0); print b; print a;
  let grid = Array.make_matrix 2 2 (item 0) in
  grid.(0).(1) <- item 1;
  Array.iter print grid;
  Printf.printf "%s %s %b %b %b %b\n"
    (Array.fold_left (fun s x -> s ^ show x) "" a) (Array.fold_right (fun x s -> s ^ show x) a "")
    (Array.mem (item 5) a) (Array.exists (( = ) (item 6)) a) (Array.for_all (( <= ) (item 0)) a)
    (Array.find_opt (( < ) (item 3)) a = Some (item 4))

let () =
  exercise string_of_int (fun i -> i);
  exercise (fun x -> string_of_int (truncate (x *. 2.))) (fun i -> float i /. 2.);
  exercise (fun s -> s) string_of_int

let () =
  let halves = Array.map (fun n -> print_int n; float n /. 2.) [| 1; 2; 3 |] in
  Array.iteri (Printf.printf " %d:%g") halves;
  Array.iter2 (Printf.printf " %d=%g") (Array.map truncate halves) halves;
  Printf.printf " %d %b\n" (Array.length (Array.create_float 3)) (Array.make 0 1. = [||])

let attempt f = try ignore (f ()) with Invalid_argument s -> print_endline s

let () =
  let a = [| 1; 2; 3 |] in
  attempt (fun () -> Array.make (-1) 0);
  attempt (fun () -> Array.make max_int 0.);
  attempt (fun () -> Array.init (-1) succ);
  attempt (fun () -> Array.make_matrix 1 (-1) 0);
  attempt (fun () -> Array.sub a 2 2);
  attempt (fun () -> Array.sub a 1 max_int);
  attempt (fun () -> Array.fill a (-1) 1 0);
  attempt (fun () -> Array.blit a 0 a 1 3);
  attempt (fun () -> Array.map2 ( + ) a [||])
