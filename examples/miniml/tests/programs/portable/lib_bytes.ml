(* Bytes: changes in place, and which functions copy. *)

let show b = Printf.printf "[%s]" (Bytes.to_string (Bytes.escaped b))

let () =
  let text = "abcdefghijklmnopqrstuvwxyz" in
  let b = Bytes.of_string text in
  let before = Bytes.to_string b and twin = Bytes.copy b in
  Bytes.set b 0 '\255';
  Bytes.blit b 0 b 3 20; show b;
  Bytes.blit b 5 b 4 21; show b;
  Bytes.blit_string "0123" 1 b 23 3; String.blit "XY" 0 b 0 2; Bytes.fill b 10 5 '.'; show b;
  Printf.printf "\n%s %b %b %d\n" text (before = text) (Bytes.equal twin b) (Bytes.compare twin b)

(* Every alignment of source, target and length. *)
let () =
  let sum = ref 0 and b = Bytes.create 24 in
  for from = 0 to 8 do
    for onto = 0 to 8 do
      for count = 0 to 15 do
        for i = 0 to 23 do Bytes.unsafe_set b i (Char.unsafe_chr i) done;
        Bytes.blit b from b onto count;
        for i = 0 to 23 do sum := ((!sum * 31) + Char.code (Bytes.get b i)) land 0xfffff done
      done
    done
  done;
  Printf.printf "%d\n" !sum

let () =
  let b = Bytes.init 5 (fun i -> " aBc ".[i]) in
  List.iter show
    [ Bytes.empty; Bytes.sub b 1 2; Bytes.cat b b; Bytes.concat (Bytes.make 1 '/') [ b; Bytes.empty; b ]; Bytes.trim b;
      Bytes.uppercase_ascii b; Bytes.lowercase_ascii b; Bytes.capitalize_ascii (Bytes.trim b); Bytes.extend b (-1) (-2);
      Bytes.sub (Bytes.extend b 2 3) 2 5; Bytes.map (fun _ -> '*') b; Bytes.mapi (fun i _ -> Char.chr i) b ];
  Printf.printf "\n%s %d %d %b\n" (Bytes.sub_string b 1 3) (Bytes.index b 'B') (Bytes.rindex b ' ') (Bytes.contains b 'b');
  let plain = Bytes.of_string "plain" in
  List.iter (fun f -> Bytes.set (f plain) 0 '!') [ Bytes.trim; Bytes.escaped; (fun b -> Bytes.concat b [ b ]) ];
  Bytes.iter print_char plain;
  print_newline ()

let attempt f = try ignore (f ()) with Invalid_argument s -> print_endline s

let () =
  let b = Bytes.make 3 'x' in
  attempt (fun () -> Bytes.create (-1));
  attempt (fun () -> Bytes.create max_int);
  attempt (fun () -> Bytes.sub b 1 3);
  attempt (fun () -> Bytes.fill b 3 1 ' ');
  attempt (fun () -> Bytes.blit b 0 b 1 3);
  attempt (fun () -> Bytes.blit_string "a" 0 b 0 2);
  attempt (fun () -> Bytes.extend b max_int max_int)
