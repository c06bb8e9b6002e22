(* More live values than any target has registers, across allocations and calls. *)

let box n = ref n

let crowd n =
  let a = box n and b = [ n + 1 ] and c = float n +. 0.5 and d = string_of_int n and e = (n, n + 2) in
  let f = Some (n * 3) and g = [| n; 4 |] and h = n * 7 and i = box (n + 5) and j = [| float n; 0.25 |] in
  let k () = !a + !i and l = (b, e) and m = c *. c and o = n lxor 9 and p = d ^ "!" and q = box f in
  let churn = List.length (List.init 30 (fun x -> (x, a, c))) in
  incr a;
  let all = (a, b, d, e, f, g, i, j, l, p, q) in
  Printf.printf "%d %d %g %s %d %d %d %d %g %d %g %d %s %d %b\n" !a (List.hd b) c d (snd e) g.(1) h (k ()) j.(1)
    (fst (snd l)) m o p churn (all = (box (n + 1), fst l, d, snd l, !q, g, i, j, (b, e), p, box f))

let () = List.iter crowd [ 1; 20; 300 ]

(* Each frame of a recursion holds roots of its own. *)
let rec frames n =
  if n = 0 then String.length (String.make 100 'x')
  else
    let before = (n, string_of_int n) and weight = float n in
    let below = frames (n - 1) in
    below + fst before + String.length (snd before) + truncate weight

let () = Printf.printf "%d\n" (frames 100)
