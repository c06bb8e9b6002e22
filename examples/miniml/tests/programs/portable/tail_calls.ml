(* Calls in tail position take no stack, whatever their number of arguments. *)

let rounds = 20_000
let rec even n = n = 0 || odd (n - 1)
and odd n = n <> 0 && even (n - 1)

let rec spin n a b c d e f g h i j k l =
  if n = 0 then Printf.printf "%d %d %d %d %d %d %d %d %d %d %d %d\n" a b c d e f g h i j k l
  else spin (n - 1) b c d e f g h i j k l (a + 1)

(* The argument area grows and shrinks on the way round. *)
let rec narrow n sum = if n = 0 then sum else wide (n - 1) 1 2 3 4 5 6 7 8 9 10 11 12 13 14 sum
and wide n a b c d e f g h i j k l m o sum = middle n (a + o) (b + m) (c + l) (d + k) (e + j) (f + i) (g * h) sum
and middle n a b c d e f g sum = narrow n ((sum + a - b + c - d + e - f + g) land 0xffff)

let unknown = ref (fun _ _ _ _ _ _ _ _ _ _ _ _ -> 0)
let () = unknown := fun n a b c d e f g h i j k -> if n = 0 then a - k else !unknown (n - 1) k a b c d e f g h i j

let rec everywhere n =
  match n mod 6 with
  | _ when n = 0 -> "done"
  | 0 -> let m = n - 1 in everywhere m
  | 1 -> ignore n; everywhere (n - 1)
  | 2 -> ( try raise Exit with Exit -> everywhere (n - 1))
  | 3 -> ( match n - 1 with m -> everywhere m | exception Exit -> "never")
  | 4 -> everywhere @@ (n - 1)
  | _ -> n - 1 |> everywhere

let rec returns_function n = if n = 0 then succ else fun x -> returns_function (n - 1) x

let () =
  Printf.printf "%b %b\n" (even rounds) (odd rounds);
  spin rounds 1 2 3 4 5 6 7 8 9 10 11 12;
  Printf.printf "%d %d\n" (narrow rounds 0) (!unknown rounds 1 2 3 4 5 6 7 8 9 10 11);
  Printf.printf "%s %d\n" (everywhere rounds) (returns_function 2000 1)
