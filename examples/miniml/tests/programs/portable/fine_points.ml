(* Places where OCaml does not do the obvious thing. *)

let say text x = print_string text; x

(* A matched tuple is evaluated left to right, unless the match has a case for an exception. *)
let () = match (say "a" 1, say "b" 2) with _, _ -> print_newline ()
let () = match (say "a" 1, say "b" 2) with _, _ -> print_newline () | exception Exit -> ()

(* A [let] whose pattern has a constructor is a match. *)
let () = let _, _ = (say "c" 1, say "d" 2) in print_newline ()
let () = let _, () = (say "c" 1, say "d" ()) in print_newline ()

(* A match generalises as a [let] does. *)
let () = match fun x -> x with same -> Printf.printf "%d %s\n" (same 1) (same "one")

(* Each block of a [let rec] is finished before the next one is begun. *)
type ring = { left : ring; right : ring }

let rec first = print_string "1"; { left = (print_string "l"; second); right = (print_string "r"; first) }
and second = print_string "2"; { left = (print_string "L"; first); right = (print_string "R"; second) }

let () = Printf.printf " %b\n" (first.left.left == first)

(* An attribute ends a definition even after a semicolon. *)
let greet () = print_endline "hello"; [@@inline never]
let () = greet ()

(* A local function that is only called, from a closure and partly applied. *)
let scaled n (step : float) =
  let rec sum i total =
    if i = 0 then total else sum (i - 1) (List.hd (List.map (fun x -> sum 0 (x +. step)) [ total ]) +. float n)
  in
  let thrice = sum 3 in
  thrice 1.

let () = Printf.printf "%g\n" (scaled 2 0.5)

(* [&&] and [||] skip an operand only if one application gives them both. *)
let () =
  ignore (say "b" true |> ( && ) (say "a" false));
  ignore (( || ) (say "a" true) @@ say "b" true);
  ignore ((( && ) (say "a" false)) (say "b" true));
  ignore (( && ) (say "a" false) (say "b" true));
  print_newline ()

(* The right side of a [let rec] may name what holds the group, so long as it does not look inside. *)
let rec fib =
  let known = Hashtbl.create 1 in
  let memo n =
    if not (Hashtbl.mem known n) then Hashtbl.add known n (fib n);
    Hashtbl.find known n
  in
  fun n -> if n < 2 then n else memo (n - 1) + memo (n - 2)

let cycles flag =
  let rec bits = let rest = 1 :: bits in 0 :: rest
  and named = let whole = 2 :: (if flag then named else bits) in whole
  and chosen = 3 :: (match List.length [ flag ] with 0 -> [] | 1 -> chosen | _ -> bits)
  and count =
    let step, last = (say "s" 0.5, 0) in
    let again n total = count (n - 1) (total +. step) in
    fun n total -> if n = last then total else again n total
  and gcd = let go (a, b) = if b = 0 then a else gcd (b, a mod b) in go in
  List.iter (fun l -> print_int (List.nth l 4)) [ bits; named; chosen ];
  Printf.printf " %g %d\n" (count 100_000 0.) (gcd (fib 30, fib 20))

let () = cycles true; cycles false

(* [Option] and [List] repeat the constructors of their types. *)
let () =
  match (Option.Some 1, List.( :: ) (2, [])) with
  | Option.None, _ | _, List.[] -> ()
  | Some a, b :: _ -> Printf.printf "%d%5%%-%%d\n" a b
