(* Lists and chains far longer than a small stack is deep. *)

type chain = Start | Link of chain * int

let length = 1500
let rec chain n built = if n = 0 then built else chain (n - 1) (Link (built, n))
let sum = List.fold_left ( + ) 0
let numbers = List.init length (fun i -> i * 7919 mod 1009)
let () = Printf.printf "%d\n" (sum (List.map succ numbers))
let () = Printf.printf "%d\n" (List.length (numbers @ [ 0 ]))
let () = Printf.printf "%d\n" (List.fold_right ( - ) numbers 0)
let () = Printf.printf "%d\n" (List.nth (List.sort compare numbers) 700)
let () = Printf.printf "%d\n" (sum (List.filter (fun n -> n > 500) numbers))
let () = Printf.printf "%b %d\n" (numbers = List.rev (List.rev numbers)) (Hashtbl.hash numbers)
let () = Printf.printf "%d\n" (compare (chain 600 Start) (chain 600 (Link (Start, 0))))

(* Continuations pile up on the heap, and unwind by tail calls. *)
let rec count n return = if n = 0 then return 0 else count (n - 1) (fun total -> return (total + n))
let () = count length (Printf.printf "%d\n")
