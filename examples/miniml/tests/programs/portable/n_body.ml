(* Float records and arrays in inner loops; the results are exact to the bit on every target. *)

type body = { mutable x : float; mutable y : float; mutable vx : float; mutable vy : float; mass : float }

let bodies =
  [| { x = 0.; y = 0.; vx = 0.; vy = -0.01; mass = 10. }; { x = 1.; y = 0.; vx = 0.; vy = 3.; mass = 0.03 };
     { x = -2.; y = 0.5; vx = 0.3; vy = -2.; mass = 0.01 } |]

let advance dt =
  for i = 0 to Array.length bodies - 1 do
    let a = bodies.(i) in
    for j = i + 1 to Array.length bodies - 1 do
      let b = bodies.(j) in
      let dx = a.x -. b.x and dy = a.y -. b.y in
      let squared = (dx *. dx) +. (dy *. dy) in
      let pull = dt /. (squared *. sqrt squared) in
      a.vx <- a.vx -. (dx *. b.mass *. pull);
      a.vy <- a.vy -. (dy *. b.mass *. pull);
      b.vx <- b.vx +. (dx *. a.mass *. pull);
      b.vy <- b.vy +. (dy *. a.mass *. pull)
    done;
    a.x <- a.x +. (dt *. a.vx);
    a.y <- a.y +. (dt *. a.vy)
  done

let () =
  for _ = 1 to 200 do advance 0.01 done;
  Array.iter (fun { x; y; _ } -> Printf.printf "%.17g %.17g\n" x y) bodies

let determinant m =
  let n = Array.length m and product = ref 1. in
  for k = 0 to n - 1 do
    product := !product *. m.(k).(k);
    for i = k + 1 to n - 1 do
      let ratio = m.(i).(k) /. m.(k).(k) in
      for j = k to n - 1 do m.(i).(j) <- m.(i).(j) -. (ratio *. m.(k).(j)) done
    done
  done;
  !product

let () = Printf.printf "%.15e\n" (determinant (Array.init 6 (fun i -> Array.init 6 (fun j -> 1. /. float (i + j + 1)))))
