(* Text to numbers and back. *)

let () =
  List.iter
    (fun s -> match int_of_string_opt s with Some n -> Printf.printf "%d " n | None -> print_string "- ")
    [ "0"; "-17"; "+4"; "1_000"; "0x1F"; "-0o17"; "0b101"; "0u9"; "1073741823"; "-1073741824"; ""; "-"; "0x"; "_1"; "1 ";
      " 1"; "12a"; "0b2"; "1.0"; "99999999999999999999" ];
  print_newline ()

let () =
  List.iter
    (fun s -> match float_of_string_opt s with Some x -> Printf.printf "%.17g\n" x | None -> print_endline "-")
    [ "1"; "-.5"; "1."; "1_0e-1"; "0.1"; "1e23"; "9007199254740993"; "9007199254740993.0000000000000001";
      "2.2250738585072011e-308"; "2.4703282292062328e-324"; "2.4703282292062327e-324"; "1.7976931348623158e308";
      "1.7976931348623159e308"; "0x1.8p1"; "0x1.00000000000008000001p0"; "-inf"; "Infinity"; "nan"; "1e99999999999"; "";
      "."; "1e"; "e1"; "1 "; "0x" ]

let () =
  let x = ref 1.2345 and exact = ref true in
  for _ = 1 to 12 do
    x := !x *. -7.77;
    exact := !exact && float_of_string (Printf.sprintf "%.17g" !x) = !x
  done;
  Printf.printf "%b %b %b\n" !exact (bool_of_string "true") (bool_of_string_opt "True" = None)

let attempt f = try ignore (f ()) with Failure s -> print_endline ("Failure " ^ s) | Invalid_argument s -> print_endline s

let () =
  attempt (fun () -> int_of_string "x");
  attempt (fun () -> float_of_string "x");
  attempt (fun () -> bool_of_string "x");
  attempt (fun () -> char_of_int 256)
