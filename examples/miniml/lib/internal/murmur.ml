(* MurmurHash3 for 32 bits, which OCaml hashes with. Its words do not fit a 31-bit integer, so they come in
   halves; where integers are wide enough, the arithmetic is done on whole words. *)

type word = { mutable high : int; mutable low : int }

let of_int (n : int) : word = { high = (n asr 16) land 0xffff; low = n land 0xffff }

let xor (w : word) (high : int) (low : int) : unit =
  w.high <- w.high lxor high;
  w.low <- w.low lxor low

(* With 63-bit integers. Bits above the 32nd are junk until they are masked. *)

let mix_whole (state : word) (high : int) (low : int) : unit =
  let mask = (0xffff lsl 16) lor 0xffff in
  let k = (((high lsl 16) lor low) * ((0xcc9e lsl 16) lor 0x2d51)) land mask in
  let k = ((k lsl 15) lor (k lsr 17)) * 0x1b873593 in
  let h = ((state.high lsl 16) lor state.low) lxor (k land mask) in
  let h = (((h lsl 13) lor (h lsr 19)) * 5) + ((0xe654 lsl 16) lor 0x6b64) in
  state.high <- (h lsr 16) land 0xffff;
  state.low <- h land 0xffff
[@@private]

let finish_whole (state : word) : int =
  let mask = (0xffff lsl 16) lor 0xffff in
  let h = (state.high lsl 16) lor state.low in
  let h = ((h lxor (h lsr 16)) * ((0x85eb lsl 16) lor 0xca6b)) land mask in
  let h = ((h lxor (h lsr 13)) * ((0xc2b2 lsl 16) lor 0xae35)) land mask in
  (h lxor (h lsr 16)) land 0x3fffffff
[@@private]

(* With 31-bit integers. *)

let multiply (w : word) (high : int) (low : int) : unit =
  let carry = ((w.low * (low lsr 8)) + ((w.low * (low land 0xff)) lsr 8)) lsr 8 in
  w.high <- (carry + (w.high * low) + (w.low * high)) land 0xffff;
  w.low <- (w.low * low) land 0xffff
[@@private]

let rotate_left (w : word) (count : int) : unit =
  let { high; low } = w in
  w.high <- ((high lsl count) lor (low lsr (16 - count))) land 0xffff;
  w.low <- ((low lsl count) lor (high lsr (16 - count))) land 0xffff
[@@private]

let mix_halves (state : word) (high : int) (low : int) : unit =
  let k = { high; low } in
  multiply k 0xcc9e 0x2d51;
  rotate_left k 15;
  multiply k 0x1b87 0x3593;
  xor state k.high k.low;
  rotate_left state 13;
  let low = (state.low * 5) + 0x6b64 in
  state.high <- ((state.high * 5) + 0xe654 + (low lsr 16)) land 0xffff;
  state.low <- low land 0xffff
[@@private]

let finish_halves (state : word) : int =
  xor state 0 state.high;
  multiply state 0x85eb 0xca6b;
  xor state (state.high lsr 13) (((state.high lsl 3) lor (state.low lsr 13)) land 0xffff);
  multiply state 0xc2b2 0xae35;
  ((state.high land 0x3fff) lsl 16) lor (state.low lxor state.high)
[@@private]

(* Mixes in the word with these halves. *)
let mix (state : word) (high : int) (low : int) : unit =
  if Prim.word_size () = 64 then mix_whole state high low else mix_halves state high low

(* The low 30 bits of the hash. *)
let finish (state : word) : int = if Prim.word_size () = 64 then finish_whole state else finish_halves state
