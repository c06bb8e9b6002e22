(* Loops, and the local references that they update. *)

let () =
  for i = 1 to 0 do print_int i done;
  for i = 0 downto 1 do print_int i done;
  for i = 3 to 3 do print_int i done;
  for i = 2 downto -2 do Printf.printf " %d" i done;
  for i = max_int - 2 to max_int do Printf.printf " %d" (max_int - i) done;
  for i = min_int + 2 downto min_int do Printf.printf " %d" (i - min_int) done;
  print_newline ()

let () =
  let stop = ref 3 in
  for i = 1 to !stop do stop := 100; print_int i done;
  for i = 1 to 3 do for i = i to 3 do print_int i done; print_char '/' done;
  while false do print_string "never" done;
  print_newline ()

let collatz start =
  let n = ref start and steps = ref 0 and peak = ref start in
  while !n <> 1 do
    n := if !n mod 2 = 0 then !n / 2 else (3 * !n) + 1;
    if !n > !peak then peak := !n;
    incr steps
  done;
  (!steps, !peak)

let () = let steps, peak = collatz 27 in Printf.printf "%d %d\n" steps peak

let () =
  let a = ref 0 and b = ref 1 and c = ref 2 in
  for _ = 1 to 10 do
    let t = !a in
    a := !b; b := !c; c := t
  done;
  let alias = a in
  alias := !alias + 10;
  b.contents <- b.contents + 20;
  Printf.printf "%d %d %d\n" !a !b !c

let first_square_above limit =
  let i = ref 0 in
  (try while true do if !i * !i > limit then raise Exit; incr i done with Exit -> ());
  !i

let () =
  let countdown = ref 3 in
  while decr countdown; !countdown >= 0 do print_int !countdown done;
  Printf.printf " %d\n" (first_square_above 1000)
