(* Operators as values, and new ones, which take their precedence from their first characters. *)

let ( +| ) a b = Printf.sprintf "(%s + %s)" a b
let ( *| ) a b = Printf.sprintf "(%s * %s)" a b
let ( **| ) a b = Printf.sprintf "(%s ** %s)" a b
let ( @| ) a b = Printf.sprintf "(%s @ %s)" a b
let ( <|> ) a b = Printf.sprintf "(%s <> %s)" a b
let ( % ) a b = Printf.sprintf "(%s %% %s)" a b
let ( $ ) a b = Printf.sprintf "(%s $ %s)" a b
let ( !? ) a = "?" ^ a
let ( ~! ) a = "~" ^ a

let () =
  print_endline ("a" +| "b" *| "c" +| "d");
  print_endline ("a" **| "b" **| "c" *| "d" % "e");
  print_endline ("a" @| "b" @| "c" +| "d" <|> "e" $ "f");
  print_endline (!?"a" +| ~!"b")

let ( >>= ) o f = match o with Some x -> f x | None -> None
let ( >> ) f g x = g (f x)
let divide a b = if b = 0 then None else Some (a / b)
let show = function Some n -> print_endline (string_of_int n) | None -> print_endline "none"

let () =
  show (divide 100 5 >>= fun a -> divide a 2 >>= fun b -> Some (a + b));
  show (divide 1 0 >>= divide 5);
  show (Some ((succ >> ( * ) 2 >> ( ~- )) 4))

let () =
  List.iter (fun op -> Printf.printf "%d " (op 29 3))
    [ ( + ); ( - ); ( * ); ( / ); ( mod ); ( land ); ( lor ); ( lxor ); ( lsl ); ( lsr ); ( asr ); compare; min; max ];
  List.iter (fun op -> Printf.printf "%g " (op 7. 2.)) [ ( +. ); ( -. ); ( *. ); ( /. ); min ];
  List.iter (fun op -> Printf.printf "%b " (op 1 2)) [ ( = ); ( <> ); ( < ); ( <= ); ( > ); ( >= ); ( == ); ( != ) ];
  List.iter (fun op -> Printf.printf "%b " (op true false)) [ ( && ); ( || ) ];
  print_newline ();
  let cells = List.map ref [ 1; 2; 3 ] in
  List.iter incr cells;
  List.iter2 ( := ) (List.tl cells) [ 20; 30 ];
  print_endline (List.fold_left ( ^ ) "" (List.map string_of_int (List.map ( ! ) cells)));
  print_int (List.fold_left ( |> ) 1 [ succ; ( * ) 5; pred ] + List.fold_right ( @@ ) [ abs; ( - ) 0 ] 6);
  print_newline ()

(* A rebound operator is an ordinary function: it no longer skips its right operand. *)
let () =
  let ( + ) = ( * ) and ( mod ) = max and ( && ) a b = a || b and ( ~- ) n = n + 100 in
  let five = 5 in
  Printf.printf "%d %d %d %b\n" (3 + 4) (3 mod 4) (-five) (false && (print_string "evaluated "; true))
