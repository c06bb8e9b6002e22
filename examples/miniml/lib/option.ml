type 'a t = 'a option = None | Some of 'a

let none : 'a option = None
let some (x : 'a) : 'a option = Some x
let get (o : 'a option) : 'a = match o with Some x -> x | None -> invalid_arg "option is None"
let bind (o : 'a option) (f : 'a -> 'b option) : 'b option = match o with Some x -> f x | None -> None
let join (o : 'a option option) : 'a option = match o with Some inner -> inner | None -> None
let map (f : 'a -> 'b) (o : 'a option) : 'b option = match o with Some x -> Some (f x) | None -> None
let iter (f : 'a -> unit) (o : 'a option) : unit = match o with Some x -> f x | None -> ()
let is_none (o : 'a option) : bool = o == None
let is_some (o : 'a option) : bool = o != None
let to_list (o : 'a option) : 'a list = match o with Some x -> [ x ] | None -> []

let equal (same : 'a -> 'a -> bool) (a : 'a option) (b : 'a option) : bool =
  match (a, b) with Some x, Some y -> same x y | _ -> a == b

let compare (order : 'a -> 'a -> int) (a : 'a option) (b : 'a option) : int =
  match (a, b) with Some x, Some y -> order x y | None, None -> 0 | None, _ -> -1 | _, None -> 1
