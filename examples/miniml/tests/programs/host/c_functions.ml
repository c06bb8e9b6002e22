(* C functions with unboxed and untagged arguments. `ocaml` calls the first name, compiled code the second. *)

external sine : float -> float = "caml_sin_float" "sin" [@@unboxed] [@@noalloc]
external remainder : (float[@unboxed]) -> (float[@unboxed]) -> (float[@unboxed]) = "caml_fmod_float" "fmod" [@@noalloc]
external scale : (float[@unboxed]) -> (int[@untagged]) -> (float[@unboxed]) = "caml_ldexp_float" "ldexp" [@@noalloc]
external fused : float -> float -> float -> float = "caml_fma_float" "fma" [@@unboxed] [@@noalloc]

let () =
  Printf.printf "%.15g %g %g %g\n" (sine 1.) (remainder 7.5 2.) (scale 3. (-2)) (fused 0.1 10. (-1.));
  List.iter (Printf.printf "%g ") (List.map (scale 1.5) [ 0; 4; -1 ]);
  print_newline ()

(* Floats and heap values stay alive across the calls. *)
let () =
  let sum = ref 0. and seen = ref [] in
  for i = 1 to 1000 do
    let x = float i and label = string_of_int i in
    sum := !sum +. (x *. sine x) +. remainder x 3. +. scale x (i mod 3);
    seen := label :: !seen
  done;
  Printf.printf "%.9f %s\n" !sum (List.nth !seen 500)
