(* How expressions group without parentheses. *)

let int n = Printf.printf "%d " n
let bool b = Printf.printf "%b " b

let () =
  int (1 + 2 * 3 - 4 / 2);
  int (10 - 3 - 2);
  int (2 * 3 mod 4);
  int (1 lsl 2 lsl 1);
  int (1 + 1 lsl 3);
  int (6 land 3 + 1);
  int (1 lor 2 * 4);
  int (- 2 * - 3);
  int (- succ 2);
  int (abs 3 - 1);
  int (1 + if false then 1 else 2 * 10);
  int (2 * match 3 with n -> n + 1);
  int (1 + let x = 2 in x * 5);
  print_newline ()

let () =
  bool (true || false && false);
  bool (not true || true);
  bool (1 < 2 = true);
  bool (1 :: [ 2 ] @ [ 3 ] = [ 1; 2; 3 ]);
  bool (1 + 1 :: [] = [ 2 ]);
  bool ("a" ^ "b" < "b");
  bool (Some 1 :: [] <> []);
  print_newline ()

type cell = { mutable pair : int * int; inner : int ref array }

let () =
  let r = ref (0, 0) and c = { pair = (0, 0); inner = [| ref 7 |] } in
  r := 1, 2;
  c.pair <- 3, 4;
  int (fst !r + snd c.pair);
  c.inner.(0) := 8;
  int !(c.inner.(0));
  let boxed = ref c in
  int (fst !boxed.pair);
  if fst !r = 0 then r := 5, 5;
  int (fst !r);
  if true then if false then int 1 else int 2;
  if false then int 3; int 4;
  (match 0 with 0 -> int 5; int 6 | _ -> int 7);
  (fun x -> int x; int (x + 1)) 8;
  int @@ succ @@ 1 + 2;
  3 + 4 |> succ |> int;
  List.iter int [ 1; 2; ];
  begin end;
  print_newline ();
