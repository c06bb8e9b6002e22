(* The functions that come from the C library, called directly and as values. *)

let () =
  List.iter
    (fun (name, f) -> Printf.printf "%s %.15g %.15g\n" name (f 0.25) (f 0.75))
    [ ("exp", exp); ("expm1", expm1); ("log", log); ("log10", log10); ("log1p", log1p); ("sin", sin); ("cos", cos);
      ("tan", tan); ("asin", asin); ("acos", acos); ("atan", atan); ("sinh", sinh); ("cosh", cosh); ("tanh", tanh);
      ("atan2", atan2 (-1.)); ("hypot", hypot 3.); ("power", ( ** ) 2.) ]

let simpson f low high steps =
  let width = (high -. low) /. float steps and sum = ref 0. in
  for i = 0 to steps - 1 do
    let x = low +. (float i *. width) in
    sum := !sum +. f x +. (4. *. f (x +. (width /. 2.))) +. f (x +. width)
  done;
  !sum *. width /. 6.

let () =
  Printf.printf "%.12f\n" (simpson (fun x -> exp (-.x *. x) *. (cos x ** 2.)) 0. 3. 1000);
  Printf.printf "%g %g %g %g\n" (2. ** 3. ** 2.) (-2. ** 2.) (log 0.) (exp 1000.)
