(* Collections while tens of thousands of frames hold roots. *)

let rec upto low high = if low > high then [] else let label = string_of_int low in label :: upto (low + 1) high
let rec total = function [] -> 0 | s :: rest -> total rest + String.length s
let rec ackermann m n = if m = 0 then n + 1 else ackermann (m - 1) (if n = 0 then 1 else ackermann m (n - 1))
let rec unwind n = if n = 0 then failwith "bottom" else try unwind (n - 1) + 1 with Not_found -> 0

let () =
  Printf.printf "%d %d\n" (total (upto 1 40_000)) (ackermann 2 500);
  try print_int (unwind 20_000) with Failure s -> print_endline s
