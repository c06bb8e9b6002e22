(* IEEE arithmetic to the last bit, with floats in registers, boxes, arrays and records. *)

let show x = if x <> x then print_string "nan " else Printf.printf "%.17g " x
let values = [ 0.1; -3.; 1e308; 5e-324; -0.; infinity ]

let () =
  List.iter
    (fun a ->
      List.iter (fun b -> show (a +. b); show (a *. b); show (a /. b)) [ 0.2; -1e-10; a ];
      show (a -. a); show (-.a); show (abs_float a); show (sqrt a);
      print_newline ())
    [ 0.1; -3.; -0.; infinity ];
  List.iter (Printf.printf "%b ")
    [ max_float *. 2. = infinity; 5e-324 /. 2. = 0.; min_float /. 2. > 0.; 1. +. epsilon_float > 1.;
      1. +. (epsilon_float /. 2.) = 1.; List.exists (fun x -> x *. 0. <> 0.) values ];
  print_newline ()

let () =
  List.iter (fun x -> Printf.printf "%d " (truncate x)) [ 0.9; -0.9; 2.5; -2.5; 1e9; -1073741824. ];
  List.iter (fun n -> show (float_of_int n)) [ 0; -1; 1073741823 ];
  print_newline ()

let newton target =
  let guess = ref target and previous = ref 0. in
  while !guess <> !previous do
    previous := !guess;
    guess := 0.5 *. (!guess +. (target /. !guess))
  done;
  !guess

let kahan terms =
  let sum = ref 0. and lost = ref 0. in
  for i = 0 to Array.length terms - 1 do
    let y = terms.(i) -. !lost in
    let t = !sum +. y in
    lost := t -. !sum -. y;
    sum := t
  done;
  !sum

let rec horner x = function [] -> 0. | c :: rest -> c +. (x *. horner x rest)
let choose flag a b = let x = if flag then a *. 2. else b in x +. match flag with true -> 0.5 | false -> x

let () =
  let terms = Array.make 100 0.1 in
  show (newton 2.); show (kahan terms); show (Array.fold_left ( +. ) 0. terms);
  show (horner 0.3 [ 1.; -2.; 3.; -4. ]); show (choose true 1. 2.); show (choose false 1. 2.);
  print_newline ()
