(* Search with exceptions, with continuations, and with mutable state. *)

exception Solved of int list

let queens size =
  let rec safe column distance = function
    | [] -> true
    | other :: rest -> other <> column && abs (other - column) <> distance && safe column (distance + 1) rest
  in
  let rec place placed row =
    if row = size then raise (Solved placed);
    for column = 0 to size - 1 do if safe column 1 placed then place (column :: placed) (row + 1) done
  in
  match place [] 0 with () -> "none" | exception Solved columns -> String.concat "" (List.map string_of_int columns)

let () = List.iter (fun size -> print_endline (queens size)) [ 3; 6; 8 ]

type regex = Char of char | Any | Then of regex * regex | Or of regex * regex | Star of regex

let matches regex text =
  let rec run regex i continue =
    match regex with
    | Char c -> i < String.length text && text.[i] = c && continue (i + 1)
    | Any -> i < String.length text && continue (i + 1)
    | Then (a, b) -> run a i (fun j -> run b j continue)
    | Or (a, b) -> run a i continue || run b i continue
    | Star a -> run a i (fun j -> j > i && run regex j continue) || continue i
  in
  run regex 0 (( = ) (String.length text))

let () =
  let regex = Then (Star (Or (Char 'a', Then (Char 'b', Any))), Then (Char 'a', Char 'c')) in
  List.iter (fun text -> Printf.printf "%b " (matches regex text)) [ "ac"; "aabcbaac"; "abac"; "c"; "" ];
  print_newline ()

let rec permute a first visit =
  let swap i j = let t = a.(i) in a.(i) <- a.(j); a.(j) <- t in
  if first = Array.length a then visit a
  else for i = first to Array.length a - 1 do swap first i; permute a (first + 1) visit; swap first i done

let () = permute [| 'a'; 'b'; 'c'; 'd' |] 0 (fun a -> Array.iter print_char a; print_char ' '); print_newline ()
