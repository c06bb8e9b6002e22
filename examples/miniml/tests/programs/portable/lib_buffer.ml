(* Buffer. *)

let () =
  let b = Buffer.create 0 in
  for i = 1 to 40 do
    Buffer.add_string b (string_of_int i);
    Buffer.add_char b ' '
  done;
  Printf.printf "%d %c [%s]\n" (Buffer.length b) (Buffer.nth b 2) (Buffer.sub b 18 8);
  let snapshot = Buffer.contents b in
  Buffer.truncate b 4;
  Buffer.add_buffer b b;
  Buffer.add_bytes b (Bytes.make 2 '-');
  Buffer.add_substring b "abcdef" 1 2;
  Buffer.add_subbytes b (Bytes.of_string "abcdef") 4 2;
  Buffer.output_buffer stdout b;
  let target = Bytes.make 6 '.' in
  Buffer.blit b 8 target 1 4;
  Printf.printf "\n%s\n%s\n" (Bytes.to_string target) snapshot;
  Buffer.clear b;
  Buffer.add_string b "cleared";
  print_bytes (Buffer.to_bytes b);
  Buffer.reset b;
  Buffer.add_substitute b String.uppercase_ascii " $name, ${two words}$(a(b)) \\$5\n";
  print_string (Buffer.contents b)

let attempt f = try ignore (f ()) with Invalid_argument s -> print_endline s | Not_found -> print_endline "Not_found"

let () =
  let b = Buffer.create 16 in
  Buffer.add_string b "abc";
  attempt (fun () -> Buffer.nth b 3);
  attempt (fun () -> Buffer.sub b 2 2);
  attempt (fun () -> Buffer.blit b 0 (Bytes.create 8) 0 4);
  attempt (fun () -> Buffer.truncate b 4);
  attempt (fun () -> Buffer.add_substring b "a" 1 1);
  attempt (fun () -> Buffer.add_substitute b String.trim "${open")
