(* Hashtbl.hash, with the results that OCaml gives: a breadth-first walk over a bounded part of the value. *)

(* Hashes the tagged word 2n + 1, folded so that an integer that fits 31 bits hashes alike on every target. *)
let mix_int (state : Murmur.word) (n : int) : unit =
  let upper = ((n asr 15) asr 16) lxor (n asr (Prim.word_size () - 2)) in
  Murmur.mix state (((n asr 15) lxor (upper asr 16)) land 0xffff) (((n + n + 1) lxor upper) land 0xffff)
[@@private]

(* Floats that compare equal hash alike: the two zeros, and all NaNs. *)
let mix_float (state : Murmur.word) (x : float) : unit =
  if x <> x then begin
    Murmur.mix state 0 1;
    Murmur.mix state 0x7ff0 0
  end
  else begin
    Murmur.mix state (Prim.float_piece x 1) (Prim.float_piece x 0);
    Murmur.mix state (if x = 0. then 0 else Prim.float_piece x 3) (Prim.float_piece x 2)
  end
[@@private]

let mix_string (state : Murmur.word) (s : string) : unit =
  let length = Prim.string_length s in
  for word = 0 to ((length + 3) lsr 2) - 1 do
    (* A short last word reads on into the padding: zeros, but for the byte that counts them. *)
    let i = 4 * word in
    let top = if i + 3 < length then int_of_char (Prim.string_get s (i + 3)) else 0 in
    let high = (top lsl 8) lor int_of_char (Prim.string_get s (i + 2)) in
    let low = (int_of_char (Prim.string_get s (i + 1)) lsl 8) lor int_of_char (Prim.string_get s i) in
    Murmur.mix state high low
  done;
  Murmur.xor state ((length lsr 16) land 0xffff) (length land 0xffff)
[@@private]

(* Mixes in a value, but for its fields. Returns how many of the [wanted] meaningful values it made up. *)
let mix_value (state : Murmur.word) (value : Prim.obj) (wanted : int) : int =
  if Prim.is_int value then (mix_int state (Prim.cast value); 1)
  else begin
    let tag = Prim.tag value in
    if tag <= Prim.last_constructor_tag then begin
      let size = Prim.size value in
      Murmur.mix state ((size lsr 6) land 0xffff) (((size lsl 10) lor tag) land 0xffff);
      0
    end
    else if tag = Prim.floats_tag then begin
      let floats : float array = Prim.cast value in
      let count = if Prim.array_length floats < wanted then Prim.array_length floats else wanted in
      for i = 0 to count - 1 do mix_float state (Prim.array_get floats i) done;
      count
    end
    else begin
      if tag = Prim.string_tag then mix_string state (Prim.cast value)
      else if tag = Prim.float_tag then mix_float state (Prim.cast value)
      else if tag = Prim.exception_tag then mix_int state (Prim.cast (Prim.field value 1));
      1
    end
  end
[@@private]

let field_count (value : Prim.obj) : int =
  if Prim.is_int value || Prim.tag value > Prim.last_constructor_tag then 0 else Prim.size value
[@@private]

(* Visits the fields of the blocks in [level], then those of the blocks among them, which gather in [next].
   It stops after [wanted] meaningful values or [allowed] values of any kind. *)
let rec walk (state : Murmur.word) (wanted : int) (allowed : int) (level : Prim.obj list) (next : Prim.obj list) : unit
  =
  match (level, next) with
  | [], [] -> ()
  | [], _ -> walk state wanted allowed (Spine.rev_append next []) []
  | block :: rest, _ ->
    let wanted = ref wanted and next = ref next and i = ref 0 in
    while !i < Prim.size block && !i < allowed && !wanted > 0 do
      let value = Prim.field block !i in
      wanted := !wanted - mix_value state value !wanted;
      if field_count value > 0 then next := value :: !next;
      incr i
    done;
    if !i = Prim.size block then walk state !wanted (allowed - !i) rest !next
[@@private]

let hash (wanted : int) (allowed : int) (seed : int) (value : 'a) : int =
  let state = Murmur.of_int seed and root : Prim.obj = Prim.cast value in
  if wanted > 0 then begin
    ignore (mix_value state root wanted);
    if field_count root > 0 then
      walk state wanted ((if allowed < 0 || allowed > 256 then 256 else allowed) - 1) [ root ] []
  end;
  Murmur.finish state
