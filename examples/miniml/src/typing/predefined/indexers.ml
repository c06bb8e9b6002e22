(* What a.(i) and s.[i] stand for. *)

external get_Array : 'a array -> int -> 'a = "%array_safe_get"
external set_Array : 'a array -> int -> 'a -> unit = "%array_safe_set"
external get_String : string -> int -> char = "%string_safe_get"
external set_String : bytes -> int -> char -> unit = "%bytes_safe_set"
