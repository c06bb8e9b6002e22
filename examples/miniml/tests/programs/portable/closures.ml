(* What closures capture, and when. *)

let make_counter step =
  let count = ref 0 in
  ((fun () -> count := !count + step; !count), fun () -> count := 0)

let () =
  let next, reset = make_counter 3 and other, _ = make_counter 10 in
  let a = next () in
  let b = next () in
  reset ();
  Printf.printf "%d %d %d %d\n" a b (next ()) (other ())

let () =
  let thunks = ref [] and x = ref 0.5 in
  for i = 1 to 3 do
    let before = !x in
    x := !x *. 2.;
    thunks := (fun () -> Printf.printf "%d %g %g\n" i before !x) :: !thunks
  done;
  List.iter (fun f -> f ()) !thunks

let x = 1
let get_x () = x
let x = x + 10
let () = let x = x * 2 and y = x in Printf.printf "%d %d %d\n" (get_x ()) x y

let nested a =
  let level1 b =
    let level2 c =
      let rec level3 d = if d = 0 then a + b + c else level3 (d - 1) + a in
      level3
    in
    level2 (a * b)
  in
  level1

let () = Printf.printf "%d\n" (nested 2 3 4)

(* Functions of one recursive group share variables, and escape on their own. *)
let machine limit name =
  let rec ping n = if n >= limit then name ^ " ping" else pong (n + 1) 2.5
  and pong n weight = if n >= limit then name ^ " pong " ^ string_of_float weight else relay () (n + 2)
  and relay () = ping in
  (ping, pong, relay)

let () =
  let ping, pong, relay = machine 10 (String.make 2 'm') in
  List.iter print_endline [ ping 0; pong 1 0.; pong 10 1.; relay () 3 ]

let many a b c d e f g h =
  let i = a + b and j = float c and k = string_of_int d in
  fun z -> Printf.printf "%d %g %s %d\n" (i + z) j k (a + b + c + d + e + f + g + h)

let () = List.iter (many 1 2 3 4 5 6 7 8) [ 0; 100 ]

type 'a self = Self of ('a self -> 'a)

let fix f = (fun (Self g as s) -> g s) (Self (fun (Self g as s) x -> f (g s) x))
let () = Printf.printf "%d\n" (fix (fun fact n -> if n = 0 then 1 else n * fact (n - 1)) 10)
