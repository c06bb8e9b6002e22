(* The float functions that need no C library. *)

let show x = if x <> x then print_string "nan " else Printf.printf "%.17g " x

let () =
  List.iter
    (fun x ->
      let fraction, whole = modf x and mantissa, exponent = frexp x in
      List.iter show [ floor x; ceil x; fraction; whole; mantissa; copysign 2. x ];
      Printf.printf "%d\n" exponent)
    [ 0.; -0.; 0.3; -0.3; 2.5; -2.5; 7.; 0.49999999999999994; 4503599627370495.5; -1e17; neg_infinity; nan ]

let () =
  List.iter (fun (x, y) -> show (mod_float x y))
    [ (7.5, 2.); (-7.5, 2.); (7.5, -2.); (-4., 2.); (1., 0.); (infinity, 1.); (1., infinity); (1e22, 0.1); (0.3, 0.1) ];
  print_newline ();
  List.iter (fun (x, n) -> show (ldexp x n))
    [ (1., 10); (1., 1024); (1.5, -1074); (1., -1075); (5e-324, 1100); (-1., 1073741823); (1., -1073741824); (0., 5000) ];
  Printf.printf "%d\n" (snd (frexp 5e-324))

let name x =
  match classify_float x with
  | FP_normal -> "normal" | FP_subnormal -> "subnormal" | FP_zero -> "zero" | FP_infinite -> "infinite" | FP_nan -> "nan"

let () = print_endline (String.concat " " (List.map name [ min_float; min_float /. 2.; -0.; infinity; nan ]))
