(* A request that no machine can meet is an exception, and the heap is sound afterwards. *)

let attempt f = print_endline (match f () with _ -> "allocated" | exception Out_of_memory -> "out of memory")

let () =
  let kept = List.init 4 string_of_int in
  attempt (fun () -> Array.make (1 lsl 50) kept);
  attempt (fun () -> Array.make (1 lsl 50) 0.);
  attempt (fun () -> Bytes.create (1 lsl 53));
  attempt (fun () -> Array.make 1000 kept);
  print_endline (String.concat "" kept)
