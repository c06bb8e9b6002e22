(* Integers of 63 bits. *)

let samples = [ max_int; min_int; 0x7fff_ffff; 0x8000_0000; -0x1_0000_0001; 1234567890123456789; 0x7fff_ffff_ffff_ffff ]

let () =
  List.iter
    (fun n ->
      Printf.printf "%d %x %o %d %d %d\n" n n n (n * n) (n + 0x1234_5678_9abc) (Hashtbl.hash n);
      Printf.printf " %d %d %d %d %d\n" (n / 10) (n mod 1_000_000_007) (n / -0x1_0000_0000) (n / 3) (n mod 4096);
      Printf.printf " %d %d %d %d %.1f\n" (n lsl 31) (n lsr 32) (n asr 62) (n land 0xffff_ffff) (float n))
    samples

let () =
  List.iter
    (fun s -> print_endline (match int_of_string_opt s with Some n -> string_of_int n | None -> "too large"))
    [ "4611686018427387903"; "4611686018427387904"; "-4611686018427387904"; "0x7fffffffffffffff"; "0x8000000000000000" ];
  Printf.printf "%d %d\n" (truncate 4e18) (truncate (-123456789012.9));
  List.iter (fun n -> print_int (match n with 0x8000_0000 -> 1 | 4611686018427387903 -> 2 | -1 -> 3 | _ -> 0)) samples;
  print_newline ()
