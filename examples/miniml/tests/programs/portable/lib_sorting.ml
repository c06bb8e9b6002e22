(* The sorts leave equal elements where OCaml's do, after as many comparisons. *)

let seed = ref 7
let random bound = seed := ((!seed * 75) + 74) mod 65537; !seed mod bound

let run name sort input =
  let comparisons = ref 0 in
  let sorted = sort (fun (a, _) (b, _) -> incr comparisons; a - b) input in
  print_string name;
  List.iter (fun (key, tag) -> print_char ' '; print_int key; print_char tag) sorted;
  Printf.printf " in %d\n" !comparisons

let in_array sort order list = let a = Array.of_list list in sort order a; Array.to_list a

let () =
  List.iter
    (fun length ->
      let input = List.init length (fun i -> (random 6, Char.chr (97 + i))) in
      run "list" List.sort input;
      run "unique" List.sort_uniq input;
      run "heap" (in_array Array.sort) input;
      run "merge" (in_array Array.stable_sort) input)
    [ 0; 1; 2; 3; 6; 13; 26 ]

let () =
  let floats = List.init 12 (fun _ -> float (random 100 - 50) /. 4.) in
  let expected = List.stable_sort compare floats in
  List.iter (Printf.printf "%g ") expected;
  Printf.printf "%b %b %b\n" (List.fast_sort compare floats = expected) (in_array Array.sort compare floats = expected)
    (in_array Array.fast_sort compare floats = expected)
