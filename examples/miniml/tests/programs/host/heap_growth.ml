(* Megabytes that stay alive, in a table, a list, an array and a buffer. *)

let count = 20_000

let () =
  let table = Hashtbl.create 16 and text = Buffer.create 16 in
  for i = 1 to count do
    let key = string_of_int (i * 7919 mod 15_013) in
    Hashtbl.replace table key (i :: (try Hashtbl.find table key with Not_found -> []));
    Buffer.add_string text key
  done;
  let entries = Array.of_list (Hashtbl.fold (fun key hits all -> (List.length hits, key) :: all) table []) in
  Array.stable_sort compare entries;
  Printf.printf "%d %d %s\n" (Array.length entries) (Buffer.length text) (snd entries.(Array.length entries / 2))

let () =
  let long = List.init 100_000 float in
  let copy = List.rev (List.rev_map (fun x -> x +. 0.) long) in
  Printf.printf "%b %.0f\n" (long = copy) (List.fold_left ( +. ) 0. copy)
