(* Conversions, flags, widths and precisions, and formats applied in steps. *)

open Printf

let () =
  List.iter
    (fun n -> printf "[%d][%i][%5d][%-5d][%05d][%+d][% d][%.3d][%8.3d][%+06d][%#d]\n" n n n n n n n n n n n)
    [ 0; 42; -42; 1234567 ];
  List.iter (fun n -> printf "[%x][%X][%o][%#x][%#X][%#o][%06x][%#06x][%-6o][%.4x]\n" n n n n n n n n n n) [ 0; 255; 48879 ];
  printf "[%s][%6s][%-6s][%2s][%c][%b][%6b][%-6b]\n" "ab" "ab" "ab" "long" 'c' true false true;
  printf "[%*d][%-*d][%*d][%.*f][%*.*f][%*s]\n" 4 1 4 2 (-4) 3 2 3.14159 7 1 2.55 3 "s";
  printf "100%% plain\t\"text\"\n%!";
  printf "";
  printf "%s%!%s\n" "%d" "%"

(* Nothing is printed until the last argument arrives. *)
let () =
  let waiting = printf "first %d then %s\n" 1 in
  print_endline "before";
  waiting "a";
  waiting "b";
  List.iter (printf "<%d>") [ 1; 2 ];
  List.iter2 (printf "%c=%g;") [ 'x'; 'y' ] [ 1.5; 2. ];
  print_newline ()

let () =
  let row = sprintf "%-6s|%4d|%6.2f" in
  List.iter print_endline (List.map (row "tea" 3) [ 1.5; 22.125 ]);
  print_endline (sprintf "%s and %s" (sprintf "%d" 1) (sprintf "nothing"));
  printf "%d\n" (String.length (sprintf "%300d" 1));
  eprintf "to standard error: %d\n%!" 1
