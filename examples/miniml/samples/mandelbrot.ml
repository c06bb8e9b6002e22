(* The Mandelbrot set in characters. The inner loop keeps its floats unboxed and allocates nothing. *)

let shades : string = " .:-=+*#%@"
let limit : int = 100

(* How many steps the orbit of a point takes to leave the circle of radius 2. *)
let escape_time (real : float) (imaginary : float) : int =
  let x = ref 0. and y = ref 0. and steps = ref 0 in
  while !steps < limit && (!x *. !x) +. (!y *. !y) <= 4. do
    let next_x = (!x *. !x) -. (!y *. !y) +. real in
    y := (2. *. !x *. !y) +. imaginary;
    x := next_x;
    incr steps
  done;
  !steps

let shade (steps : int) : char = shades.[truncate (sqrt (float steps)) - 1]

let () =
  for row = -12 to 12 do
    let point column = escape_time ((float column /. 26.) -. 2.1) (float row /. 10.) in
    print_endline (String.init 76 (fun column -> shade (point column)))
  done
