(* OCaml's own primitives, under other names and at narrower types. *)

external plus : int -> int -> int = "%addint"
external same : int -> int -> bool = "%equal"
external code : char -> int = "%identity"
external size : 'a array -> int = "%array_length"
external peek : float array -> int -> float = "%array_unsafe_get"
external first : 'a * 'b -> 'a = "%field0"

module Real = struct
  external ( + ) : float -> float -> float = "%addfloat"
  external ( - ) : float -> float -> float = "%subfloat"
  external ( * ) : float -> float -> float = "%mulfloat"
  external ( / ) : float -> float -> float = "%divfloat"
  external ( ~- ) : float -> float = "%negfloat"

  let mean a b = (a + b) / 2.
  let difference_of_squares a b = (a - b) * (a + b)
  let opposite a = -a
end

let () =
  Printf.printf "%d %d %b %d\n" (plus 1 2) (List.fold_left plus 0 [ 1; 2; 3 ]) (same 1 1) (code 'A');
  Printf.printf "%d %g %s\n" (size [| 1.; 2.; 3. |]) (peek [| 1.; 2.5 |] 1) (first ("a", 0));
  Printf.printf "%g %g %g\n" (Real.mean 1. 2.) (Real.difference_of_squares 3. 2.) (Real.opposite 4.);
  List.iter (fun f -> Printf.printf "%g " (f 2.)) (List.map Real.( / ) [ 1.; 3. ]);
  print_newline ()
