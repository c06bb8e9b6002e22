(* Raising, catching, and exceptions as values. *)

exception Plain
exception Code of int
exception Detail of string * float * int list
exception Wrapped of exn

let rec name = function
  | Plain -> "plain"
  | Code (0 | 1) -> "small code"
  | Code n -> "code " ^ string_of_int n
  | Detail (s, x, l) -> Printf.sprintf "%s %g %d" s x (List.length l)
  | Wrapped inner -> "wrapped " ^ name inner
  | Not_found | Exit | End_of_file -> "standard"
  | Failure s | Invalid_argument s | Sys_error s -> s
  | _ -> "other"

let attempt f = print_endline (try f (); "fine" with e -> name e)

let () =
  List.iter (fun e -> attempt (fun () -> raise e))
    [ Plain; Code 1; Code 7; Detail ("d", 1.5, [ 1 ]); Wrapped (Wrapped Exit); Sys_error "system"; Division_by_zero ];
  attempt ignore;
  attempt (fun () -> failwith "failed");
  attempt (fun () -> invalid_arg "invalid");
  attempt (fun () -> raise_notrace Not_found);
  attempt (fun () -> try raise (Code 2) with Plain -> ());
  attempt (fun () -> try raise (Code 2) with Code n when n > 2 -> ());
  attempt (fun () -> try raise Plain with e -> raise (Wrapped e));
  attempt (fun () -> try (try raise (Code 3) with Code n -> raise (Code (n * 2))) with Code n -> raise (Code (n + 1)))

let protect f finally = match f () with result -> finally (); result | exception e -> finally (); raise e

let rec descend n =
  if n = 0 then raise (Code 42) else 1 + protect (fun () -> descend (n - 1)) (fun () -> print_int n)

let () = attempt (fun () -> ignore (descend 5))

(* The value cases of a match lie outside its exception cases. *)
let lookup key =
  match List.assoc key [ (1, "one"); (2, "") ] with
  | "" -> raise Not_found
  | text -> print_endline text
  | exception (Not_found | Plain) -> print_endline "missing"

let () = List.iter (fun key -> attempt (fun () -> lookup key)) [ 1; 2; 3 ]

let first_plain = Plain

(* Another exception of the same name. *)
module Later = struct exception Plain end

open Later

let () =
  attempt (fun () -> try raise first_plain with Plain -> ());
  attempt (fun () -> raise Plain);
  Printf.printf "%b %b %b %b\n" (first_plain = Plain) (Code 1 = Code 1) (Code 1 = Code 2) (Not_found == Not_found)
