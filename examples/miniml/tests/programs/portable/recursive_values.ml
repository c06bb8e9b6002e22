(* let rec builds cyclic data as well as functions. *)

type ring = { id : int; mutable next : ring }
type 'a stream = Cons of 'a * 'a stream Lazy.t
type handler = { label : string; run : int -> string }

let rec take n l = match l with x :: rest when n > 0 -> x :: take (n - 1) rest | _ -> []
let show l = print_endline (String.concat " " (List.map string_of_int l))
let rec ones = 1 :: ones
let alternate a b = let rec first = a :: second and second = b :: first in first
let () = show (take 3 ones); show (take 5 (alternate 7 8))

let () =
  let rec start = { id = 0; next = start } in
  for id = 1 to 3 do start.next <- { id; next = start.next } done;
  show [ start.next.id; start.next.next.id; start.next.next.next.next.id ]

let rec add (Cons (a, more_a)) (Cons (b, more_b)) = Cons (a + b, lazy (add (Lazy.force more_a) (Lazy.force more_b)))
let rec fibonacci = Cons (0, lazy from_one) and from_one = Cons (1, lazy (add fibonacci from_one))
let rec prefix n (Cons (x, rest)) = if n = 0 then [] else x :: prefix (n - 1) (Lazy.force rest)
let () = show (prefix 12 fibonacci)

let rec echo = { label = "echo"; run = (fun n -> if n = 0 then echo.label else "." ^ again (n - 1)) }
and again n = echo.run n

let () = print_endline (again 3)
