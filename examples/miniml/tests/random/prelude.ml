(* Every generated program starts with this. *)

[@@@warning "-a"]

(* Each function that may call another burns fuel, so any recursion ends. *)
let fuel = ref 0
let spent () = decr fuel; !fuel < 0

(* These keep data small, and operations inside what OCaml specifies. *)
let short_string s = if String.length s > 24 then String.sub s 0 24 else s
let short_list l = List.filteri (fun i _ -> i < 8) l
let short_array a = if Array.length a > 8 then Array.sub a 0 8 else a
let small_truncate x = if abs_float x < 1e9 then truncate x else 0
let unsigned_nan x = if x <> x then nan else x

external same : 'a -> 'a = "%identity"

let ( |? ) o default = match o with Some x -> x | None -> default

module Extra = struct
  type ('a, 'b) either = Left of 'a | Right of 'b
  type 'a choice = ('a, 'a option) either

  let either (choice : 'a choice) default = match choice with Left x | Right (Some x) -> x | _ -> default
  let second _ x = x
end

let table_of pairs =
  let table = Hashtbl.create 1 in
  List.iter (fun (key, data) -> Hashtbl.add table key data) pairs;
  table

let buffered parts =
  let buffer = Buffer.create 1 in
  List.iter (Buffer.add_string buffer) parts;
  Buffer.contents buffer

let show_int n = print_int n; print_char ' '
let show_float x = Printf.printf "%.17g " (unsigned_nan x)
let show_bool b = print_string (if b then "true " else "false ")
let show_char c = Printf.printf "'%s' " (Char.escaped c)
let show_unit () = print_string "() "
let show_string s = Printf.printf "\"%s\" " (String.escaped s)
let show_bytes b = show_string (Bytes.to_string b)
let show_list show l = print_string "[ "; List.iter show l; print_string "] "
let show_array show a = show_list show (Array.to_list a)
let show_option show o = show_list show (Option.to_list o)
let show_ref show r = show !r
let show_opaque _ = print_string "_ "

let show_standard_exn = function
  | Match_failure (_, line, column) -> Printf.printf "Match_failure %d:%d " line column
  | Assert_failure (_, line, column) -> Printf.printf "Assert_failure %d:%d " line column
  | Failure s | Invalid_argument s -> show_string s
  | Division_by_zero -> print_string "Division_by_zero "
  | Not_found -> print_string "Not_found "
  | Exit -> print_string "Exit "
  | Lazy.Undefined -> print_string "Undefined "
  | other -> raise other

