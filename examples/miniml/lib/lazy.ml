type 'a t = 'a lazy_t

exception Undefined

(* What the compiler makes of [lazy e]. [thunk] is [()] once [value] is there. *)
type 'a cell = { mutable thunk : Prim.obj; mutable value : 'a } [@@private]

let is_val (suspension : 'a t) : bool =
  let cell : 'a cell = Prim.cast suspension in
  Prim.is_int cell.thunk

(* A thunk that needs its own value meets [Undefined]. One that fails will fail the same way again. *)
let evaluate (cell : 'a cell) : 'a =
  let thunk : unit -> 'a = Prim.cast cell.thunk in
  cell.thunk <- Prim.cast (fun () -> raise Undefined);
  match thunk () with
  | value ->
    cell.value <- value;
    cell.thunk <- Prim.cast ();
    value
  | exception error ->
    cell.thunk <- Prim.cast (fun () -> raise error);
    raise error
[@@private]

let force (suspension : 'a t) : 'a =
  let cell : 'a cell = Prim.cast suspension in
  if Prim.is_int cell.thunk then cell.value else evaluate cell

let force_val (suspension : 'a t) : 'a = force suspension
let from_val (value : 'a) : 'a t = Prim.cast { thunk = Prim.cast (); value }
let from_fun (thunk : unit -> 'a) : 'a t = Prim.cast { thunk = Prim.cast thunk; value = () }
let map (f : 'a -> 'b) (suspension : 'a t) : 'b t = from_fun (fun () -> f (force suspension))

let map_val (f : 'a -> 'b) (suspension : 'a t) : 'b t =
  if is_val suspension then from_val (f (force suspension)) else map f suspension
