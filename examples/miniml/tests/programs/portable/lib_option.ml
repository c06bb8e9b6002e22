(* Option, and results. *)

let show o = print_string (match o with Some n -> string_of_int n ^ " " | None -> "none ")
let half n = if n mod 2 = 0 then Some (n / 2) else None

let () =
  List.iter
    (fun o ->
      List.iter show [ Option.map succ o; Option.bind o half; Option.join (Some o); Option.join (Option.map half o) ];
      Option.iter print_int o;
      Printf.printf " %b %b %d %b %d\n" (Option.is_some o) (Option.is_none o) (List.length (Option.to_list o))
        (Option.equal ( = ) o (Some 4)) (Option.compare compare o (Some 4));
      try print_int (Option.get o); print_newline () with Invalid_argument s -> print_endline s)
    [ Option.none; Option.some 3; Some 4 ]

let parse s : (int, string) result = match int_of_string_opt s with Some n -> Ok n | None -> Error s
let () = List.iter (fun s -> match parse s with Ok n -> show (Some n) | Error s -> print_endline s) [ "1"; "one" ]
