(* Variables keep their latest values when a handler takes over, wherever the exception came from. *)

let fail_at limit n = if n = limit then raise Exit else n

let progress limit =
  let count = ref 0 and sum = ref 0. and seen = ref [] and text = ref "start" in
  (try
     for i = 1 to 5 do
       incr count;
       sum := !sum +. 0.5;
       seen := fail_at limit i :: !seen;
       text := !text ^ "+";
       count := !count + (10 / (limit - i - 3));
       sum := !sum *. [| 1.; 2.; 3.; 4.; 5. |].(i)
     done
   with
   | Exit -> text := !text ^ " exit"
   | Division_by_zero -> text := !text ^ " zero"
   | Invalid_argument _ -> text := !text ^ " bounds");
  Printf.printf "%d %g %d %s\n" !count !sum (List.length !seen) !text

let () = List.iter progress [ 1; 3; 4; 6; 20 ]

(* Values from before the try survive calls and allocation inside it. *)
let survivors a b c d =
  let pair = (a, b) and x = float c *. 1.5 and s = string_of_int d in
  let inner =
    try List.length (List.init 20 (fun i -> [ fail_at a i ]))
    with Exit -> ( try fail_at b b with Exit -> fst pair + String.length s)
  in
  Printf.printf "%d %d %g %s %d\n" inner (snd pair) x s (a + b + c + d)

let () = survivors 15 2 3 4000; survivors 99 2 3 4

(* Leaving a try normally removes its handler. *)
let () =
  let caught = ref 0 in
  (try
     for i = 1 to 300 do
       (try if i mod 3 = 0 then raise Not_found with Not_found -> incr caught | Exit -> caught := -1000);
       if i = 200 then raise Exit
     done
   with Exit -> ());
  Printf.printf "%d %g\n" !caught (1. +. (try float (fail_at 1 1) with Exit -> 2.) +. try 4. with _ -> 8.)
