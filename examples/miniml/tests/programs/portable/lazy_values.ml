(* Suspensions run once, and remember a value or an exception. *)

let noisy n = lazy (Printf.printf "[%d]" n; n * n)

let () =
  let a = noisy 3 and _never = noisy 4 in
  Printf.printf "%b " (Lazy.is_val a);
  let first = Lazy.force a in
  Printf.printf "%d %d %b\n" first (Lazy.force a) (Lazy.is_val a);
  let half = lazy (float first /. 2.) and nested = lazy (noisy 5) in
  Printf.printf "%g %d\n" (Lazy.force half) (Lazy.force (Lazy.force nested));
  Printf.printf "%b %d %s\n" (Lazy.is_val (Lazy.from_val 1.5)) (Lazy.force_val (Lazy.from_fun (fun () -> 6)))
    (match (noisy 2, 0) with (lazy 4), _ -> "four" | _ -> "other")

let () =
  Printf.printf "%b %b %b %b\n" (Lazy.is_val (lazy 1)) (Lazy.is_val (lazy None)) (Lazy.is_val (lazy noisy))
    (Lazy.is_val (lazy (1, 2)))

let () =
  let failing = lazy (print_string "once "; failwith "failed") in
  for _ = 1 to 2 do try Lazy.force failing with Failure s -> print_endline s done;
  let knot = ref (lazy 0) in
  knot := lazy (1 + Lazy.force !knot);
  try print_int (Lazy.force !knot) with Lazy.Undefined -> print_endline "undefined"

type 'a stream = Cons of 'a * 'a stream Lazy.t

let rec from n = Cons (n, lazy (from (n + 1)))
let rec filter p (Cons (x, rest)) = if p x then Cons (x, lazy (filter p (Lazy.force rest))) else filter p (Lazy.force rest)
let rec sieve (Cons (p, rest)) = Cons (p, lazy (sieve (filter (fun n -> n mod p <> 0) (Lazy.force rest))))
let rec print n (Cons (x, rest)) = if n = 0 then print_newline () else (Printf.printf "%d " x; print (n - 1) (Lazy.force rest))
let () = print 15 (sieve (from 2))
