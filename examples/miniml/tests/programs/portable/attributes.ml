(* Attributes change nothing, and double semicolons are optional. *)

[@@@warning "-32"]

type colour = Red [@first] | Green of int [@second "payload"] [@@deriving nothing]
type point = { x : int [@unit "mm"]; y : (int[@unit "mm"]) }

exception Stop [@@why "because"]

let[@inline] double n = 2 * n
let[@inline never] rec count n total = if n = 0 then total else (count [@tailcall]) (n - 1) (total + n)
let square n = n * n [@@inline] [@@nested [ 1; 2; [| 3 |] ]];;

print_int (double 4);;
;;
print_newline ();;

let value = function[@warning "-4"] Red -> 0 | (Green n [@matched]) -> n

module Inner = struct
  [@@@ocaml.text "floating"]

  let p = { x = 1; y = (2 [@two]) }
end [@@note];;

let local = 5 in
Printf.printf "%d %d %d %d\n" (count 10 0) (square local) (value (Green 3) + value Red) (Inner.p.x + Inner.p.y);;

for i = 1 to 2 do print_int i done;
begin[@block] print_newline () end
