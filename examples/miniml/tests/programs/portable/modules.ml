(* Structures, paths and open. *)

let name = "outer"

module Stack = struct
  type 'a t = { mutable items : 'a list; mutable depth : int }

  exception Empty

  let name = "stack"
  let create () = { items = []; depth = 0 }
  let push x s = s.items <- x :: s.items; s.depth <- s.depth + 1

  let pop s =
    match s.items with [] -> raise Empty | x :: rest -> s.items <- rest; s.depth <- s.depth - 1; x

  let () = print_endline "Stack is ready"
end

module Geometry = struct
  type shape = Square of int | Circle of int

  module Units = struct
    let scale = 10
    let ( *~ ) a b = a * b * scale
    let origin = name
  end

  open Units

  let area = function Square s -> s *~ s | Circle r -> 3 * (r *~ r)
end

let () =
  let s : Geometry.shape Stack.t = { Stack.items = []; depth = 0 } in
  Stack.push (Geometry.Square 2) s;
  Stack.push (Geometry.Circle 1) s;
  Printf.printf "%d %s %s\n" s.Stack.depth Stack.name Geometry.Units.origin;
  (try while true do Printf.printf "%d " (Geometry.area (Stack.pop s)) done with Stack.Empty -> print_endline "empty");
  match s with { Stack.depth; _ } -> Printf.printf "%d\n" (Geometry.Units.( *~ ) 2 (depth + 3))

let scale = 1

open Geometry

(* Geometry opened Units, but does not pass its names on. *)
let () = Printf.printf "%d %d %d\n" scale Units.scale (area (Square 1))
let () = Printf.printf "%d %d %d\n" (let open Units in scale *~ 2) Units.(1 *~ 1) scale

open Stack

let () = print_endline name; push 1 (create ())

module List = struct
  let length _ = -1
  let real_length = List.length
end

let () = Printf.printf "%d %d %d\n" (List.length [ 1 ]) (List.real_length [ 1 ]) (Stdlib.compare 1 2)

(* Opening a library module hides none of the program's names that OCaml's would not. *)
let move = 1 and merge = 2 and found = 3 and search = 4

open Array
open Bytes
open Hashtbl
open Printf

let () = printf "%d %d\n" (move + merge + found + search) (length (create 1))
