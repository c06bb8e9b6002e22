(* Every split of a call's arguments, for known and for unknown functions. *)

let digits a b c d e = (((((((a * 10) + b) * 10) + c) * 10) + d) * 10) + e
let by_two a b = print_string "."; fun c d -> print_string ":"; fun e -> digits a b c d e
let by_one a = print_string "'"; fun b c d e -> digits a b c d e
let show n = Printf.printf "%d " n

let every_split f =
  show (f 1 2 3 4 5);
  let f1 = f 1 in
  let f2 = f1 2 and f2' = f 9 8 in
  let f4 = f2 3 4 and f3 = f1 7 7 in
  show (f1 2 3 4 5);
  show (f2 3 4 5);
  show (f2' 7 6 5);
  show (f3 0 1);
  show (f4 5);
  show (f4 6);
  List.iter (fun g -> show (g 0)) (List.map (f 5 5 5) [ 1; 2 ]);
  print_newline ()

let () = List.iter every_split [ digits; by_two; by_one; (fun a -> fun b -> fun c -> digits c b a) ]
let () = show (by_two 1 2 3 4 5); show (by_one 1 2 3 4 5); print_newline ()

let id x = x
let flip f a b = f b a
let twice f x = f (f x)

let () =
  show (id id id succ 1);
  show (id digits 1 2 3 4 5);
  show (flip digits 1 2 3 4 5);
  show (twice twice twice succ 0);
  show (fst (digits, ()) 5 4 3 2 1);
  show (!(ref digits) 1 1 1 1 1);
  show ([| digits 1; digits 2 |].(1) 0 0 0 0);
  show (try (raise Exit : int -> int -> int) 1 2 with Exit -> 3);
  print_newline ()

let wide a b c d e f g h i j k l m n =
  Printf.printf "%d %g %s %d %d %g %c %d %d %d %d %g %s %d\n" a b c d e f g h i j k l m n

let () =
  let six = wide 1 2. "three" 4 5 6. in
  let thirteen = six '7' 8 9 10 11 12. "thirteen" in
  thirteen 14;
  id six 'x' 0 0 0 0 0.5 "y" 1;
  id wide 1 2. "3" 4 5 6. '7' 8 9 10 11 12. "13" 14

(* A tuple is one argument, and a mutable field is read as soon as its argument arrives. *)
type counter = { mutable n : int }

let tupled (a, b) (c, (d, e)) = digits a b c d e
let early { n } () = n

let () =
  let pair = (1, 2) in
  show (tupled pair (3, (4, 5)));
  show (List.hd (List.map (tupled (9, 9)) [ (0, pair) ]));
  let c = { n = 1 } in
  let later = early c in
  c.n <- 2;
  show (later ());
  print_newline ()
