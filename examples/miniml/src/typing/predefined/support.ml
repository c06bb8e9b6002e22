(* What compiled code needs besides the library. *)

exception Interrupted

(* The exceptions that the runtime and failed checks raise. They cannot allocate, so these are static. *)
let index_failure : exn = Invalid_argument "index out of bounds"
let out_of_memory : exn = Out_of_memory
let stack_overflow : exn = Stack_overflow
let interrupted : exn = Interrupted

(* Numbers for local exceptions. They count down, because those of top-level exceptions count up. *)
let last : int ref = ref 0

let exception_number () : int =
  decr last;
  !last
