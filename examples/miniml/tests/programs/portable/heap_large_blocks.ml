(* Blocks too large for a small nursery come and go, and hold young values. *)

let () =
  let total = ref 0 and kept = ref [||] in
  for round = 1 to 60 do
    let size = 200 + (round * 37 mod 600) in
    let boxes = Array.make size (ref round) and floats = Array.make size 0.5 and text = Bytes.make (4 * size) 'a' in
    for i = 0 to (size / 8) - 1 do boxes.(8 * i) <- ref i done;
    Array.iter (fun box -> total := !total + !box) !kept;
    total := !total + truncate (Array.fold_left ( +. ) 0. floats) + Bytes.rindex text 'a';
    kept := Array.sub boxes 1 (size - 1)
  done;
  Printf.printf "%d\n" !total
