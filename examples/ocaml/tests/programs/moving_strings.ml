(* Cmm indexes a string with integer addition. That sum must not outlive a collection. *)

let[@inline never] twice bytes index =
  let before = Bytes.get_int32_le bytes index and first = Bytes.unsafe_get bytes index in
  Gc.minor ();
  ignore (Sys.opaque_identity (Array.make 200 0));
  Bytes.unsafe_set bytes index 'z';
  Printf.printf "%lx %c %s" before first (Bytes.to_string bytes)

let () = Gc.minor (); twice (Bytes.of_string "abcdefg") (Sys.opaque_identity 1)
