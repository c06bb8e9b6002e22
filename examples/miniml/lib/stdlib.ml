(* The half of Stdlib that stands on the internal modules; core.ml is the other. *)

(* The C library's functions *)

external ( ** ) : float -> float -> float = "caml_power_float" "pow" [@@unboxed] [@@noalloc]
external exp : float -> float = "caml_exp_float" "exp" [@@unboxed] [@@noalloc]
external expm1 : float -> float = "caml_expm1_float" "expm1" [@@unboxed] [@@noalloc]
external log : float -> float = "caml_log_float" "log" [@@unboxed] [@@noalloc]
external log10 : float -> float = "caml_log10_float" "log10" [@@unboxed] [@@noalloc]
external log1p : float -> float = "caml_log1p_float" "log1p" [@@unboxed] [@@noalloc]
external cos : float -> float = "caml_cos_float" "cos" [@@unboxed] [@@noalloc]
external sin : float -> float = "caml_sin_float" "sin" [@@unboxed] [@@noalloc]
external tan : float -> float = "caml_tan_float" "tan" [@@unboxed] [@@noalloc]
external acos : float -> float = "caml_acos_float" "acos" [@@unboxed] [@@noalloc]
external asin : float -> float = "caml_asin_float" "asin" [@@unboxed] [@@noalloc]
external atan : float -> float = "caml_atan_float" "atan" [@@unboxed] [@@noalloc]
external cosh : float -> float = "caml_cosh_float" "cosh" [@@unboxed] [@@noalloc]
external sinh : float -> float = "caml_sinh_float" "sinh" [@@unboxed] [@@noalloc]
external tanh : float -> float = "caml_tanh_float" "tanh" [@@unboxed] [@@noalloc]
external acosh : float -> float = "caml_acosh_float" "acosh" [@@unboxed] [@@noalloc]
external asinh : float -> float = "caml_asinh_float" "asinh" [@@unboxed] [@@noalloc]
external atanh : float -> float = "caml_atanh_float" "atanh" [@@unboxed] [@@noalloc]
external atan2 : float -> float -> float = "caml_atan2_float" "atan2" [@@unboxed] [@@noalloc]
external hypot : float -> float -> float = "caml_hypot_float" "hypot" [@@unboxed] [@@noalloc]

(* Floats *)

let nan : float = Ieee.nan
let floor (x : float) : float = Ieee.floor x
let ceil (x : float) : float = Ieee.ceil x
let copysign (x : float) (sign : float) : float = Ieee.copysign x sign
let mod_float (x : float) (y : float) : float = Ieee.remainder x y
let frexp (x : float) : float * int = Ieee.frexp x
let ldexp (x : float) (n : int) : float = Ieee.ldexp x n
let modf (x : float) : float * float = Ieee.modf x
let classify_float (x : float) : fpclass = Ieee.classify x

(* Strings and conversions *)

let ( ^ ) (a : string) (b : string) : string = Text.append a b
let char_of_int (n : int) : char = if n < 0 || n > 255 then invalid_arg "char_of_int" else Prim.as_char n
let string_of_bool (b : bool) : string = Text.of_bool b
let string_of_int (n : int) : string = Int_text.decimal n

let string_of_float (x : float) : string =
  if abs_float x < infinity then Conversion.float 'F' 0 0 12 x else Conversion.float 'g' 0 0 12 x

let bool_of_string_opt (s : string) : bool option =
  match s with "true" -> Some true | "false" -> Some false | _ -> None

let int_of_string_opt (s : string) : int option = Int_text.parse s
let float_of_string_opt (s : string) : float option = Float_parse.parse s

let bool_of_string (s : string) : bool =
  match bool_of_string_opt s with Some b -> b | None -> invalid_arg "bool_of_string"

let int_of_string (s : string) : int =
  match int_of_string_opt s with Some n -> n | None -> failwith "int_of_string"

let float_of_string (s : string) : float =
  match float_of_string_opt s with Some x -> x | None -> failwith "float_of_string"

(* Lists *)

let ( @ ) (front : 'a list) (back : 'a list) : 'a list =
  match back with [] -> front | _ -> Spine.append Spine.depth front back

(* Output *)

type in_channel = Channel.in_channel
type out_channel = Channel.out_channel

let stdin : in_channel = Channel.stdin
let stdout : out_channel = Channel.stdout
let stderr : out_channel = Channel.stderr
let flush (channel : out_channel) : unit = Channel.flush channel
let flush_all () : unit = Channel.flush_all ()
let output_char (channel : out_channel) (c : char) : unit = Channel.output_char channel c
let output_string (channel : out_channel) (s : string) : unit = Channel.output_string channel s
let output_bytes (channel : out_channel) (b : bytes) : unit = Channel.output channel b 0 (Prim.bytes_length b)
let output_byte (channel : out_channel) (n : int) : unit = output_char channel (Prim.as_char (n land 0xff))

let output (channel : out_channel) (b : bytes) (offset : int) (length : int) : unit =
  if not (Text.within offset length (Prim.bytes_length b)) then invalid_arg "output";
  Channel.output channel b offset length

let output_substring (channel : out_channel) (s : string) (offset : int) (length : int) : unit =
  if not (Text.within offset length (Prim.string_length s)) then invalid_arg "output_substring";
  Channel.output channel (Prim.as_bytes s) offset length

let output_binary_int (channel : out_channel) (n : int) : unit =
  for byte = 3 downto 0 do output_byte channel (n asr (8 * byte)) done

let close_out (channel : out_channel) : unit = Channel.close_out channel

(* A flush that fails empties the buffer, so the second attempt succeeds. *)
let close_out_noerr (channel : out_channel) : unit = try close_out channel with _ -> close_out channel

(* No target translates line ends. *)
let set_binary_mode_out (_ : out_channel) (_ : bool) : unit = ()
let set_binary_mode_in (_ : in_channel) (_ : bool) : unit = ()

let end_line (channel : out_channel) (s : string) : unit =
  Channel.output_string channel s;
  Channel.output_string channel "\n";
  Channel.flush channel
[@@private]

let print_char (c : char) : unit = Channel.output_char Channel.stdout c
let print_string (s : string) : unit = Channel.output_string Channel.stdout s
let print_bytes (b : bytes) : unit = output_bytes Channel.stdout b
let print_int (n : int) : unit = print_string (Int_text.decimal n)
let print_float (x : float) : unit = print_string (string_of_float x)
let print_endline (s : string) : unit = end_line Channel.stdout s
let print_newline () : unit = end_line Channel.stdout ""
let prerr_char (c : char) : unit = Channel.output_char Channel.stderr c
let prerr_string (s : string) : unit = Channel.output_string Channel.stderr s
let prerr_bytes (b : bytes) : unit = output_bytes Channel.stderr b
let prerr_int (n : int) : unit = prerr_string (Int_text.decimal n)
let prerr_float (x : float) : unit = prerr_string (string_of_float x)
let prerr_endline (s : string) : unit = end_line Channel.stderr s
let prerr_newline () : unit = end_line Channel.stderr ""

(* Input *)

let input_char (channel : in_channel) : char = Channel.input_char channel
let input_byte (channel : in_channel) : int = int_of_char (Channel.input_char channel)
let input_line (channel : in_channel) : string = Channel.input_line channel

let input (channel : in_channel) (b : bytes) (offset : int) (length : int) : int =
  if not (Text.within offset length (Prim.bytes_length b)) then invalid_arg "input";
  Channel.input channel b offset length

let rec really_input (channel : in_channel) (b : bytes) (offset : int) (length : int) : unit =
  if not (Text.within offset length (Prim.bytes_length b)) then invalid_arg "really_input";
  if length > 0 then
    match Channel.input channel b offset length with
    | 0 -> raise End_of_file
    | count -> really_input channel b (offset + count) (length - count)

let really_input_string (channel : in_channel) (length : int) : string =
  let b = Text.create length in
  really_input channel b 0 length;
  Prim.as_string b

let input_binary_int (channel : in_channel) : int =
  let n = ref ((input_byte channel lxor 0x80) - 0x80) in
  for _ = 1 to 3 do n := (!n lsl 8) lor input_byte channel done;
  !n

let close_in (channel : in_channel) : unit = Channel.close_in channel
let close_in_noerr (channel : in_channel) : unit = Channel.close_in channel

let read_line () : string =
  flush stdout;
  input_line stdin

let read_int () : int = int_of_string (read_line ())
let read_int_opt () : int option = int_of_string_opt (read_line ())
let read_float () : float = float_of_string (read_line ())
let read_float_opt () : float option = float_of_string_opt (read_line ())

(* The end of the program *)

let exit (status : int) : 'a = Program.exit status
let at_exit (handler : unit -> unit) : unit = Program.at_exit handler
