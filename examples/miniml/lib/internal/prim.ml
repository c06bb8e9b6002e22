(* Primitives that programs may not use. README.md says what each one does. *)

(* Any value, seen through its representation. *)
type obj

external cast : 'a -> 'b = "%identity"
external is_int : obj -> bool = "%obj_is_int"
external tag : obj -> int = "%obj_tag"
external size : obj -> int = "%obj_size"
external field : obj -> int -> obj = "%obj_field"
external set_field : obj -> int -> obj -> unit = "%obj_set_field"
external word_size : unit -> int = "%word_size"

let last_constructor_tag : int = 245
let exception_tag : int = 248
let string_tag : int = 252
let float_tag : int = 253
let floats_tag : int = 254
let is_closure (block : obj) : bool = tag block = 247 || tag block = 249

(* The most words that a header can count. *)
let max_words : int = (1 lsl (word_size () - 10)) - 1

external make_array : int -> obj -> obj = "%make_array"
external make_floats : int -> float array = "%make_floats"
external array_length : 'a array -> int = "%array_length"
external array_get : 'a array -> int -> 'a = "%array_unsafe_get"
external array_set : 'a array -> int -> 'a -> unit = "%array_unsafe_set"

external make_bytes : int -> bytes = "%make_bytes"
external blit_bytes : bytes -> int -> bytes -> int -> int -> unit = "%blit_bytes"
external bytes_length : bytes -> int = "%bytes_length"
external bytes_get : bytes -> int -> char = "%bytes_unsafe_get"
external bytes_set : bytes -> int -> char -> unit = "%bytes_unsafe_set"
external string_length : string -> int = "%string_length"
external string_get : string -> int -> char = "%string_unsafe_get"
external same_word : string -> string -> int -> bool = "%same_word"
external as_string : bytes -> string = "%identity"
external as_bytes : string -> bytes = "%identity"
external as_char : int -> char = "%identity"

external float_piece : float -> int -> int = "%float_piece"
external float_of_pieces : int -> int -> int -> int -> float = "%float_of_pieces"

external write : int -> bytes -> int -> int -> int = "%write"
external read : int -> bytes -> int -> int -> int = "%read"
external halt : int -> 'a = "%exit"
external argument_count : unit -> int = "%argument_count"
external argument_byte : int -> int -> int = "%argument_byte"

external gpio_pins : unit -> int = "%gpio_pins"
external gpio_direction : int -> bool -> unit = "%gpio_direction"
external gpio_write : int -> bool -> unit = "%gpio_write"
external gpio_read : int -> bool = "%gpio_read"
external clock_us : unit -> int = "%clock_us"
external clock_ms : unit -> int = "%clock_ms"
external sleep_us : int -> unit = "%sleep_us"
