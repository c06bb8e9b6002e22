(* Matches on many constants: dense, sparse, negative, strings and floats. *)

let dense = function 0 -> 'a' | 1 -> 'b' | 2 | 3 -> 'c' | 4 -> 'd' | 6 -> 'e' | 7 -> 'f' | 8 -> 'g' | _ -> '-'
let around_zero = function -3 -> 'a' | -2 -> 'b' | -1 -> 'c' | 0 -> 'd' | 1 -> 'e' | 2 -> 'f' | _ -> '-'

let sparse = function
  | -1073741824 -> 'a' | -1000 -> 'b' | 5 -> 'c' | 255 -> 'd' | 256 -> 'e' | 257 -> 'f' | 258 -> 'g'
  | 65536 -> 'h' | 1073741823 -> 'i' | _ -> '-'

let () =
  let inputs = List.init 16 (fun i -> i - 5) @ [ -1073741824; -1000; 254; 255; 257; 258; 259; 65536; 1073741823 ] in
  List.iter (fun f -> List.iter (fun n -> print_char (f n)) inputs; print_newline ()) [ dense; around_zero; sparse ]

let keyword = function
  | "" -> 0 | "a" -> 1 | "a\000" -> 2 | "let" | "and" -> 3 | "letter" -> 4 | "1234567" -> 5 | "12345678" -> 6
  | "123456789" -> 7 | "12345678a" -> 8 | _ -> 9

let () =
  List.iter (fun s -> print_int (keyword (s ^ "")))
    [ ""; "a"; "a\000"; "a\000\000"; "and"; "le"; "letter"; "1234567"; "12345678"; "123456789"; "12345678a"; "A" ];
  List.iter (fun x -> print_int (match x with 0. -> 0 | -1.5 -> 1 | 1e10 -> 2 | 2. | 3. -> 3 | _ -> 4))
    [ -0.; -1.5; 1e10; 3.; 1.5; infinity ];
  print_newline ()

type op = Nop | Push of int | Pop | Add | Jump of int | Dup | Swap | Both of op * op | Halt | Note of string

let rec code = function
  | Nop -> 0 | Pop -> 1 | Add -> 2 | Dup | Swap -> 3 | Halt -> 4
  | Push n -> 10 + n | Jump n -> 20 + n | Both (a, b) -> code a * code b | Note s -> String.length s

let () =
  List.iter (fun op -> Printf.printf "%d " (code op))
    [ Nop; Push 1; Pop; Add; Jump 2; Dup; Swap; Both (Add, Push 0); Halt; Note "abcde" ];
  print_newline ()

let table a b c =
  match (a, b, c) with _, false, true -> 1 | false, true, _ -> 2 | _, _, false -> 3 | _, _, true -> 4

let () =
  for bits = 0 to 7 do print_int (table (bits land 4 > 0) (bits land 2 > 0) (bits land 1 > 0)) done;
  print_newline ()
