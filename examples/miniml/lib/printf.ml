(* The compiler gives each use of these its type, and expands it, from the literal format that follows. *)

external printf : string -> 'a = "%printf"
external eprintf : string -> 'a = "%eprintf"
external sprintf : string -> 'a = "%sprintf"
