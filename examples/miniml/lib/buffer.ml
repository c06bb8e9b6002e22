(* [capacity] repeats the length of [data], which takes three loads to work out. *)
type t = { mutable data : bytes; mutable capacity : int; mutable used : int; initial : bytes } [@@private]

let create (size : int) : t =
  let capacity = if size < 1 then 1 else if size > Text.max_length then Text.max_length else size in
  let data = Prim.make_bytes capacity in
  { data; capacity; used = 0; initial = data }

let length (b : t) : int = b.used
let to_bytes (b : t) : bytes = Text.slice b.data 0 b.used
let contents (b : t) : string = Prim.as_string (to_bytes b)

let sub (b : t) (offset : int) (count : int) : string =
  if Text.within offset count b.used then Prim.as_string (Text.slice b.data offset count)
  else invalid_arg "Buffer.sub"

let blit (b : t) (from : int) (target : bytes) (onto : int) (count : int) : unit =
  Text.blit "Buffer.blit" b.data b.used from target onto count

let nth (b : t) (i : int) : char = if i < 0 || i >= b.used then invalid_arg "Buffer.nth" else Prim.bytes_get b.data i
let output_buffer (channel : out_channel) (b : t) : unit = Channel.output channel b.data 0 b.used
let clear (b : t) : unit = b.used <- 0

let truncate (b : t) (count : int) : unit =
  if count < 0 || count > b.used then invalid_arg "Buffer.truncate" else b.used <- count

let reset (b : t) : unit =
  b.used <- 0;
  b.data <- b.initial;
  b.capacity <- Prim.bytes_length b.initial

let grow (b : t) (extra : int) : unit =
  if extra > Text.max_length - b.used then failwith "Buffer.add: cannot grow buffer";
  let needed = b.used + extra and doubled = 2 * b.capacity in
  let capacity = if needed > doubled then needed else if doubled > Text.max_length then Text.max_length else doubled in
  let data = Prim.make_bytes capacity in
  Prim.blit_bytes b.data 0 data 0 b.used;
  b.data <- data;
  b.capacity <- capacity
[@@private]

let add_char (b : t) (c : char) : unit =
  if b.used = b.capacity then grow b 1;
  Prim.bytes_set b.data b.used c;
  b.used <- b.used + 1

let add_range (b : t) (source : bytes) (offset : int) (count : int) : unit =
  if count > b.capacity - b.used then grow b count;
  Prim.blit_bytes source offset b.data b.used count;
  b.used <- b.used + count
[@@private]

let add_bytes (b : t) (source : bytes) : unit = add_range b source 0 (Prim.bytes_length source)
let add_string (b : t) (s : string) : unit = add_range b (Prim.as_bytes s) 0 (Prim.string_length s)
let add_buffer (b : t) (other : t) : unit = add_range b other.data 0 other.used

let add_subbytes (b : t) (source : bytes) (offset : int) (count : int) : unit =
  if Text.within offset count (Prim.bytes_length source) then add_range b source offset count
  else invalid_arg "Buffer.add_substring/add_subbytes"

let add_substring (b : t) (s : string) (offset : int) (count : int) : unit =
  add_subbytes b (Prim.as_bytes s) offset count

(* What arrives before the end of the input stays in the buffer. *)
let add_channel (b : t) (channel : in_channel) (count : int) : unit =
  if count < 0 || count > Text.max_length then invalid_arg "Buffer.add_channel";
  if count > b.capacity - b.used then grow b count;
  let stop = b.used + count in
  while b.used < stop do
    match Channel.input channel b.data b.used (stop - b.used) with
    | 0 -> raise End_of_file
    | arrived -> b.used <- b.used + arrived
  done

(* The name of the variable at [start], just after a dollar sign, and where the text goes on. *)
let variable (s : string) (start : int) : string * int =
  let at i = if i < String.length s then s.[i] else raise Not_found in
  let rec closing opener closer depth i =
    if at i = closer then if depth = 0 then i else closing opener closer (depth - 1) (i + 1)
    else closing opener closer (if at i = opener then depth + 1 else depth) (i + 1)
  in
  let rec name_end i =
    match Int_text.peek s i with 'a' .. 'z' | '0' .. '9' | '_' -> name_end (i + 1) | _ -> i
  in
  match at start with
  | ('(' | '{') as opener ->
    let stop = closing opener (if opener = '(' then ')' else '}') 0 (start + 1) in
    (String.sub s (start + 1) (stop - start - 1), stop + 1)
  | _ ->
    let stop = name_end (start + 1) in
    (String.sub s start (stop - start), stop)
[@@private]

let add_substitute (b : t) (f : string -> string) (s : string) : unit =
  let rec from i =
    if i < String.length s then
      match (s.[i], Int_text.peek s (i + 1)) with
      | '\\', '$' -> add_char b '$'; from (i + 2)
      | '\\', '\\' -> add_string b "\\\\"; from (i + 2)
      | '$', _ ->
        let name, next = variable s (i + 1) in
        add_string b (f name);
        from next
      | c, _ -> add_char b c; from (i + 1)
  in
  from 0
