(* With no arguments and nothing to read. *)

let attempt f = print_endline (match f () with _ -> "read" | exception End_of_file -> "end of file")

let () =
  Printf.printf "%d %b\n" (Array.length Sys.argv) (Sys.argv.(0) <> "");
  attempt read_line;
  attempt read_int;
  attempt read_float_opt;
  attempt (fun () -> input_char stdin);
  attempt (fun () -> really_input_string stdin 1);
  attempt (fun () -> really_input_string stdin 0);
  attempt (fun () -> Buffer.add_channel (Buffer.create 1) stdin 1);
  Printf.printf "%d\n" (input stdin (Bytes.create 4) 0 4)
