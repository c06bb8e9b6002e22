(* Arguments, tuples and fields go right to left; a few forms go left to right. *)

let say n = print_int n; n
let line _ = print_newline ()

type triple = { a : int; b : int; mutable c : int }
type floats = { u : float; v : float }
type pair = Pair of int * int

exception Both of int * int

let add3 a b c = a + b + c
let staged a = print_string "s"; fun b -> a + b

let () =
  line (add3 (say 1) (say 2) (say 3));
  line (add3 (say 1) (say 2));
  line (staged (say 1) (say 2));
  line ((print_string "f"; add3) (say 1) (say 2) (say 3));
  line (say 1 + (say 2 * say 3) - say 4);
  line (float (say 1) +. float (say 2));
  line (say 1 < say 2, compare (say 3) (say 4));
  line (say 1, (say 2, say 3), say 4);
  line (Pair (say 1, say 2));
  line (Both (say 1, say 2));
  line [ say 1; say 2; say 3 ];
  line (say 1 :: say 2 :: []);
  line [| say 1; say 2; say 3 |];
  line [| float (say 1); float (say 2) |];
  line ([ say 1 ] @ [ say 2 ]);
  line (string_of_int (say 1) ^ string_of_int (say 2))

(* Fields go by the order of the type, not of the text. *)
let () =
  line { a = say 1; b = say 2; c = say 3 };
  line { c = say 3; a = say 1; b = say 2 };
  line { v = float (say 2); u = float (say 1) };
  let t = { a = 0; b = 0; c = 0 } in
  line { (print_string "t"; t) with a = say 1; c = say 3 };
  line ((print_string "t"; t).c <- say 1);
  let cells = [| 0; 0 |] and r = ref 0 in
  line ((print_string "a"; cells).(say 1) <- say 2);
  line (print_string "a"; cells).(say 1);
  line ((print_string "r"; r) := say 1)

let () =
  line (let x = say 1 and y = say 2 and z = say 3 in x + y + z);
  line (for _ = say 1 to say 2 do print_string "." done);
  line (for _ = say 2 downto say 1 do print_string "." done);
  line (match say 1, say 2 with 1, y -> y | x, _ -> x);
  line (match say 1, say 2 with whole -> fst whole);
  line (let x, y = say 1, say 2 in x + y);
  line (say 1 = 1 && say 2 = 3 && say 4 = 4);
  line (say 1 = 2 || say 3 = 3 || say 4 = 4);
  line (Printf.printf "<%d %d>" (say 1) (say 2))

(* A variable is read at its turn, not when its value is needed. *)
let () =
  let r = ref 1 in
  let bump () = r := !r * 10; !r in
  Printf.printf "%d\n" (bump () + !r);
  Printf.printf "%d\n" (!r + bump ());
  let x, y, z = (!r, bump (), !r) in
  Printf.printf "%d %d %d\n" x y z;
  let local = ref 1 in
  Printf.printf "%d\n" ((local := 5; 100) + !local);
  Printf.printf "%d\n" (try failwith "left" + raise Not_found with Failure _ -> 1 | Not_found -> 2)
