(* Floats print exactly, and ties go to the even digit. *)

let () =
  List.iter
    (fun x -> Printf.printf "%s %f %.0f %.2f %e %.0e %g %.3g %.17g\n" (string_of_float x) x x x x x x x x)
    [ 0.; -0.; 1.; 0.5; 1.5; 2.5; 0.125; 0.375; 0.1; 2.675; 9.995; 999999.5; 1e-4; 9.9999e-5; 123456789012.5; 1e15;
      1e23; infinity; neg_infinity; nan ]

let () =
  Printf.printf "%f\n%.60f\n%.30e\n" max_float 0.1 5e-324;
  List.iter (fun x -> print_float x; print_char ' ') [ min_float; epsilon_float; 100.; 1e12; 1e11; 1. /. 3. ];
  print_newline ();
  Printf.printf "[%8.2f][%-8.2f][%08.2f][%+.1f][% .1f][%+08.1e][%10g][%6f]\n" 3.14159 3.14159 (-3.14159) 2. 2. 12.5 1e-7
    infinity
