(* Records: punning, with, mutable fields, parameters, and flat floats. *)

type account = { owner : string; mutable balance : int; mutable history : int list; rate : float }
type vector = { x : float; mutable y : float; z : float }
type metres = float
type span = { low : metres; high : metres }
type ('a, 'b) tagged = { tag : 'a; mutable item : 'b }

let deposit account amount =
  account.balance <- account.balance + amount;
  account.history <- amount :: account.history

let show { owner; balance; history; rate } = Printf.printf "%s %d %d %g\n" owner balance (List.length history) rate

let () =
  let owner = "ada" and rate = 0.25 in
  let first = { owner; rate; balance = 0; history = [] } in
  deposit first 10;
  let second = { first with owner = "bob" } in
  deposit second 5;
  show first;
  show second;
  Printf.printf "%b %b\n" (first = { second with owner; balance = 10; history = [ 10 ] }) (first == second)

let cross a b = { x = (a.y *. b.z) -. (a.z *. b.y); y = (a.z *. b.x) -. (a.x *. b.z); z = (a.x *. b.y) -. (a.y *. b.x) }
let print { x; y; z } = Printf.printf "(%g, %g, %g)\n" x y z

let () =
  let v = { x = 1.; y = 2.; z = 3. } in
  let before = v.y in
  v.y <- v.y +. 0.5;
  print (cross v { v with x = before; z = -1. });
  Printf.printf "%d %b\n" (compare v { v with z = 4. }) ({ low = 1.; high = 2. } < { low = 1.; high = 3. })

(* A field of variable type keeps its float boxed, and [with] may change a parameter. *)
let retag r tag = { r with tag }

let () =
  let r = retag { tag = "name"; item = 1.5 } 2.5 in
  r.item <- r.item +. r.tag;
  Printf.printf "%g %g\n" r.tag r.item

(* A constant with a mutable field is made afresh each time. *)
let fresh () = { tag = 0; item = 0 }
let origin () = { x = 0.; y = 0.; z = 0. }

let () =
  (fresh ()).item <- 1;
  (origin ()).y <- 1.;
  Printf.printf "%d %g\n" (fresh ()).item (origin ()).y

(* A field belongs to the last type that has it, unless the other fields or an annotation say otherwise. *)
type flat = { x : int; y : int }

let sum p = p.x + p.y
let height (v : vector) = v.y
let () = Printf.printf "%d %g\n" (sum { x = 1; y = 2 }) (height { x = 1.; y = 2.; z = 3. })
