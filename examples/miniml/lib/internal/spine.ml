(* What Stdlib, List and the other internal modules share about lists. *)

(* Recursion is the fastest way to copy a list, but a microcontroller's stack is short. So functions recurse
   over this many elements, and reverse the rest twice. *)
let depth : int = if Prim.word_size () = 64 then 1000 else 100

let rec rev_append (front : 'a list) (back : 'a list) : 'a list =
  match front with [] -> back | x :: rest -> rev_append rest (x :: back)

let rec append (room : int) (front : 'a list) (back : 'a list) : 'a list =
  match front with
  | [] -> back
  | x :: rest when room > 0 -> x :: append (room - 1) rest back
  | _ -> rev_append (rev_append front []) back
