(* The three standard channels. A buffer is made on first use, and closing a channel takes its buffer away,
   so the fast paths test for nothing but room. *)

let closed : int = -1 [@@private]
let no_buffer : bytes = Prim.as_bytes "" [@@private]

(* A heap of a few KiB has no room for a large buffer. *)
let new_buffer () : bytes =
  if Prim.word_size () = 32 then Prim.make_bytes 64
  else try Prim.make_bytes 4096 with Out_of_memory -> Prim.make_bytes 64
[@@private]

(* Error numbers, negated as the primitives return them. *)
let interrupted : int = -4 [@@private]
let bad_descriptor : int = -9 [@@private]

let fail (error : int) : 'a =
  (* The 32-bit targets have no system to give other errors, and little room for their names. *)
  if Prim.word_size () = 32 || error = bad_descriptor then raise (Sys_error "Bad file descriptor")
  else
    match error with
    | -11 -> raise Sys_blocked_io
    | -21 -> raise (Sys_error "Is a directory")
    | -28 -> raise (Sys_error "No space left on device")
    | -32 -> raise (Sys_error "Broken pipe")
    | _ -> raise (Sys_error "Input/output error")
[@@private]

(* Output *)

type out_channel = { mutable target : int; mutable waiting : bytes; mutable used : int } [@@private]

let stdout : out_channel = { target = 1; waiting = no_buffer; used = 0 }
let stderr : out_channel = { target = 2; waiting = no_buffer; used = 0 }

(* Writes everything, with no buffer and no allocation. *)
let rec send (descriptor : int) (data : bytes) (offset : int) (length : int) : unit =
  if length > 0 then begin
    let count = Prim.write descriptor data offset length in
    if count >= 0 then send descriptor data (offset + count) (length - count)
    else if count = interrupted then send descriptor data offset length
    else fail count
  end

let flush (channel : out_channel) : unit =
  let length = channel.used in
  channel.used <- 0;
  send channel.target channel.waiting 0 length

let flush_quietly (channel : out_channel) : unit = try flush channel with Sys_error _ -> () [@@private]

let flush_all () : unit =
  flush_quietly stdout;
  flush_quietly stderr

(* Leaves the channel with an empty buffer of full size. *)
let make_room (channel : out_channel) : unit =
  if channel.target = closed then fail bad_descriptor;
  flush channel;
  if channel.waiting == no_buffer then channel.waiting <- new_buffer ()
[@@private]

(* The range is not checked. *)
let output (channel : out_channel) (data : bytes) (offset : int) (length : int) : unit =
  if length > Prim.bytes_length channel.waiting - channel.used then make_room channel;
  if length > Prim.bytes_length channel.waiting then send channel.target data offset length
  else begin
    Prim.blit_bytes data offset channel.waiting channel.used length;
    channel.used <- channel.used + length
  end

let output_string (channel : out_channel) (s : string) : unit =
  output channel (Prim.as_bytes s) 0 (Prim.string_length s)

let output_char (channel : out_channel) (c : char) : unit =
  if channel.used = Prim.bytes_length channel.waiting then make_room channel;
  Prim.bytes_set channel.waiting channel.used c;
  channel.used <- channel.used + 1

let close_out (channel : out_channel) : unit =
  flush channel;
  channel.target <- closed;
  channel.waiting <- no_buffer

(* Input *)

(* The bytes of [arrived] from [next] up to [stop] have not been read yet. *)
type in_channel = { mutable source : int; mutable arrived : bytes; mutable next : int; mutable stop : int }
[@@private]

let stdin : in_channel = { source = 0; arrived = no_buffer; next = 0; stop = 0 }

(* How many bytes are unread, waiting for some if there are none; 0 at the end of the input. *)
let rec available (channel : in_channel) : int =
  if channel.next < channel.stop then channel.stop - channel.next
  else begin
    if channel.source = closed then fail bad_descriptor;
    if channel.arrived == no_buffer then channel.arrived <- new_buffer ();
    let count = Prim.read channel.source channel.arrived 0 (Prim.bytes_length channel.arrived) in
    if count = interrupted then available channel
    else if count < 0 then fail count
    else begin
      channel.next <- 0;
      channel.stop <- count;
      count
    end
  end
[@@private]

let input_char (channel : in_channel) : char =
  if available channel = 0 then raise End_of_file;
  channel.next <- channel.next + 1;
  Prim.bytes_get channel.arrived (channel.next - 1)

(* The range is not checked. *)
let input (channel : in_channel) (target : bytes) (offset : int) (length : int) : int =
  let ready = if length = 0 then 0 else available channel in
  let count = if ready < length then ready else length in
  Prim.blit_bytes channel.arrived channel.next target offset count;
  channel.next <- channel.next + count;
  count

let join_backwards (parts : string list) : string =
  match parts with [ only ] -> only | _ -> Text.concat "" (Spine.rev_append parts [])
[@@private]

(* [earlier] holds what former buffers had of the line, last first. *)
let rec finish_line (channel : in_channel) (earlier : string list) : string =
  if available channel = 0 then match earlier with [] -> raise End_of_file | _ -> join_backwards earlier
  else begin
    let start = channel.next and i = ref channel.next in
    while !i < channel.stop && Prim.bytes_get channel.arrived !i <> '\n' do incr i done;
    let parts = Prim.as_string (Text.slice channel.arrived start (!i - start)) :: earlier in
    channel.next <- !i + 1;
    if !i < channel.stop then join_backwards parts else finish_line channel parts
  end
[@@private]

let input_line (channel : in_channel) : string = finish_line channel []

let close_in (channel : in_channel) : unit =
  channel.source <- closed;
  channel.stop <- 0
