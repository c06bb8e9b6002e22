let id x = x;;
let compose f g x = f (g x);;
let ( +! ) a b = a + b and ( mod ) a _ = a;;
let pair (x : 'first) y = (x, y), [ (fun z -> z, x) ];;
let r = ref [];;
let f = id id;;
r := [ 1 ];;
r;;
f;;
let empty = List.rev [];;
let map_ok f = function Ok x -> Ok (f x) | Error _ as e -> e;;
let long a b c d e f g h i j k l m n o p = (a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p);;
List.fold_left;;
Printf.sprintf "%d %s %*.2f";;
type t = int;;
let (x : t) = 1;;
type ('k, 'v) table = ('k * 'v) list and 'a handler = 'a -> unit;;
type colour = Red | Green | Blue;;
type shape = Circle of float | Rectangle of float * float | Pair of (int * int) | Function of (int -> int) | Group of shape list;;
type person = { name : string; mutable age : int; friends : person list; favourite : colour option };;
type abstract;;
type same = colour = Red | Green | Blue;;
external plus : int -> int -> int = "%addint";;
module M = struct
  type t = A | B of t
  type r = { first : int; second : t }
  exception Oops of t
  let make first = { first; second = B A }
  module Inner = struct let z = A end
end;;
M.make 1, M.Inner.z;;
raise (M.Oops M.A);;
module N = M;;
module Effect = struct let _ = 1 end;;
module Empty = struct end;;
open M;;
make 2;;
module Parted = struct
  let x = begin 1 end;;
  module Inner = struct let y = 2;; end;;
  let z = x + Inner.y;;
end;;
Lazy.from_val Parted.z;;
module Cells = struct type t = [] | ( :: ) of int * t end;;
