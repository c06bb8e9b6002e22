(* The exceptions that exist before any file is read. *)

exception Out_of_memory
exception Sys_error of string
exception Failure of string
exception Invalid_argument of string
exception End_of_file
exception Division_by_zero
exception Not_found
exception Match_failure of (string * int * int)
exception Stack_overflow
exception Sys_blocked_io
exception Assert_failure of (string * int * int)
exception Undefined_recursive_module of (string * int * int)
