(* Every form of literal. (* Comments nest, *) and skip "strings with *) in them", '"' and {|*)|}. *)

let show_ints l = List.iter (Printf.printf "%d ") l; print_newline ()
let () = show_ints [ 0; 007; 1_000_000; 0xFF; 0Xa_b; 0o17; 0O7_7; 0b1010; 0B1_1; -5; - 5; -0x10; +3 ]
let () = show_ints [ 1073741823; -1073741824; 0x3FFF_FFFF; 1 - -1; 1 -1; ~-4; ~+4 ]

let () =
  List.iter (Printf.printf "%.17g ")
    [ 1.; 1.5; 1e3; 1E-3; 1.e+2; 1_0.2_5; 0x1p4; 0x1.8p-1; 0XA.8; -2.5; -. 2.5; +. 1.; 0.1; -0.; 5e-324; 1e400 ];
  print_newline ()

let () =
  show_ints (List.map Char.code [ 'a'; ' '; '"'; '\''; '\"'; '\\'; '\n'; '\t'; '\b'; '\r'; '\ '; '\065'; '\x7e'; '\o101' ])

let dump s = String.iter (fun c -> Printf.printf "%02x" (Char.code c)) s; print_newline ();;

dump "";;
dump "\\\"\'\n\t\b\r\ \000\255\xfF\o377";;
dump "\u{41}\u{e9}\u{20AC}\u{1F42B}";;
dump "é€";;
dump "joined \
      here, \
      \ with a space";;
dump "two
lines";;
dump {|raw \n "text"|};;
dump {id|holds |} and (* too|id};;

let x' = 1 and _x = 2 and x'y' = 3 and camelCase_1 = 4
let () = show_ints [ x'; _x; x'y'; camelCase_1; (**) 5; (***) 6; (** doc *) 7 ]
