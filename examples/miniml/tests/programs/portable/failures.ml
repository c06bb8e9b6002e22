(* The exceptions that compiled code raises by itself. *)

[@@@warning "-8"]

let attempt label f =
  Printf.printf "%s: %s\n" label
    (match f () with
     | _ -> "fine"
     | exception Division_by_zero -> "division by zero"
     | exception Invalid_argument s -> s
     | exception Match_failure (_, line, column) -> Printf.sprintf "no match at %d:%d" line column
     | exception Assert_failure (_, line, column) -> Printf.sprintf "assertion at %d:%d" line column)

let zero = int_of_string "0"

let () =
  attempt "divide" (fun () -> 1 / zero);
  attempt "modulo" (fun () -> 1 mod zero);
  attempt "constant" (fun () -> 1 / 0);
  attempt "unused" (fun () -> let _ = zero / zero in ());
  attempt "float" (fun () -> 1. /. 0.)

let () =
  let ints = [| 1; 2 |] and floats = [| 1.; 2. |] and text = "ab" and bytes = Bytes.make 2 'x' in
  let generic a i = a.(i) in
  List.iter
    (fun i ->
      attempt "get" (fun () -> ints.(i));
      attempt "set" (fun () -> ints.(i) <- 0);
      attempt "get float" (fun () -> floats.(i));
      attempt "set float" (fun () -> floats.(i) <- 0.);
      attempt "generic" (fun () -> generic floats i);
      attempt "string" (fun () -> text.[i]);
      attempt "bytes" (fun () -> Bytes.set bytes i (Bytes.get bytes 0)))
    [ -1; 1; 2; max_int; min_int ];
  attempt "empty" (fun () -> ignore [||].(0));
  attempt "empty string" (fun () -> "".[0])

let () =
  attempt "match" (fun () -> match zero with 1 -> ());
  attempt "guard" (fun () -> match zero with n when n > 0 -> ());
  attempt "function" (fun () -> (function Some x -> x) None);
  attempt "fun" (fun () -> (fun [ x ] -> x) []);
  attempt "let" (fun () -> let (x :: _) = List.tl [ 1 ] in x);
  attempt "assert" (fun () -> assert (zero = 1));
  attempt "holds" (fun () -> assert (zero = 0));
  attempt "false" (fun () -> 1 + assert false);
  attempt "functions" (fun () -> (1, succ) = (1, pred));
  attempt "decided early" (fun () -> (1, succ) = (2, pred))
