(* String and Char. *)

let show s = print_string ("[" ^ s ^ "]")
let s = "Hello, wide World"

let () =
  List.iter show
    [ String.make 3 'x'; String.init 4 (fun i -> Char.chr (48 + i)); String.sub s 7 4; String.sub s 17 0;
      String.concat ", " [ "a"; ""; "c" ]; String.concat "-" []; String.trim " \t a b\r\n\012"; String.trim "  ";
      String.uppercase_ascii s; String.lowercase_ascii s; String.capitalize_ascii "élan"; String.capitalize_ascii "abc";
      String.uncapitalize_ascii s; String.capitalize_ascii ""; String.escaped "a\"b'\\\n\t\r\b\001\200~";
      String.map (fun c -> if c = 'l' then 'L' else c) s; String.mapi (fun i c -> if i mod 2 = 0 then c else '_') s ];
  print_newline ();
  List.iter (fun text -> List.iter show (String.split_on_char ',' text); print_char ' ') [ ""; ","; "a,b"; ",a,,b," ];
  String.iter print_char "abc";
  String.iteri (Printf.printf "%d%c") "abc";
  for length = 0 to 17 do print_int (String.length (String.make length '\000')) done;
  print_newline ()

let attempt f =
  match f () with
  | n -> Printf.printf "%d " n
  | exception Not_found -> print_string "none "
  | exception Invalid_argument message -> show message

let () =
  let bit b = if b then 1 else 0 and found = function Some i -> i | None -> -1 in
  List.iter
    (fun c ->
      List.iter (fun search -> attempt (fun () -> search s c))
        [ String.index; String.rindex; (fun s c -> found (String.index_opt s c)); (fun s c -> found (String.rindex_opt s c));
          (fun s c -> bit (String.contains s c)) ])
    [ 'o'; 'z' ];
  print_newline ();
  List.iter
    (fun start ->
      attempt (fun () -> String.index_from s start 'l');
      attempt (fun () -> String.rindex_from s start 'l');
      attempt (fun () -> found (String.index_from_opt s start 'l'));
      attempt (fun () -> found (String.rindex_from_opt s start 'l'));
      attempt (fun () -> bit (String.contains_from s start 'H'));
      attempt (fun () -> bit (String.rcontains_from s start 'W'));
      attempt (fun () -> String.length (String.sub s start 2));
      print_newline ())
    [ -2; -1; 0; 5; 16; 17; 18 ];
  attempt (fun () -> String.length (String.make (-1) ' '));
  attempt (fun () -> String.compare "a" "b" + bit (String.equal s s));
  attempt (fun () -> Char.code (Char.chr 256));
  attempt (fun () -> Char.compare 'a' 'd');
  print_newline ()

let () =
  List.iter (fun c -> show (Char.escaped c)) [ 'a'; '\''; '"'; '\\'; '\n'; ' '; '\127'; '\000' ];
  String.iter (fun c -> print_char (Char.uppercase_ascii c); print_char (Char.lowercase_ascii c)) "@AZ[`az{";
  Printf.printf " %d %c\n" (int_of_char (String.get s 0)) (char_of_int 33)
