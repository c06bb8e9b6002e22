(* Output in all its forms, in pieces smaller and larger than any buffer. *)

let () =
  print_char 'a'; print_string "b"; print_bytes (Bytes.of_string "c"); print_int (-1); print_float 2.; print_newline ();
  output_char stdout 'd'; output_string stdout "e"; output_bytes stdout (Bytes.make 2 'f'); output_byte stdout 0x167;
  output stdout (Bytes.of_string "-hi-") 1 2; output_substring stdout "-jk-" 1 2; output_binary_int stdout 0x2c6d6e0a;
  flush stdout;
  prerr_char 'a'; prerr_string "b"; prerr_bytes Bytes.empty; prerr_int 1; prerr_float 2.; prerr_newline ();
  prerr_endline "standard error";
  flush_all ()

let () =
  List.iter (fun n -> print_string (String.make n '='); print_char '\n') [ 0; 62; 63; 64; 65; 4095; 4096; 4097 ];
  for i = 0 to 4999 do print_char (if i mod 100 = 99 then '\n' else Char.chr (48 + (i mod 10))) done

let attempt f = try f () with Invalid_argument s | Sys_error s -> print_endline s

let () =
  attempt (fun () -> output stdout Bytes.empty 0 1);
  attempt (fun () -> output_substring stdout "a" (-1) 1);
  close_out stderr;
  attempt (fun () -> flush stderr);
  attempt (fun () -> prerr_endline "closed");
  close_in stdin;
  attempt (fun () -> print_endline (read_line ()));
  print_string "no final newline"
