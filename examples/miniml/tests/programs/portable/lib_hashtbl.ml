(* Hashtbl: shadowed bindings, growth, structured keys, and the hash itself. *)

let show table =
  Hashtbl.fold (fun key data all -> (key, data) :: all) table []
  |> List.sort compare
  |> List.iter (fun (key, data) -> Printf.printf "%s=%d " key data);
  Printf.printf "(%d)\n" (Hashtbl.length table)

let () =
  let t = Hashtbl.create 1 in
  List.iter (fun (key, data) -> Hashtbl.add t key data) [ ("a", 1); ("b", 2); ("a", 3); ("a", 4) ];
  Hashtbl.replace t "a" 5;
  Hashtbl.replace t "c" 6;
  let twin = Hashtbl.copy t in
  List.iter print_int (Hashtbl.find_all t "a");
  Hashtbl.remove t "a";
  Hashtbl.remove t "absent";
  Printf.printf " %d %b %b\n" (Hashtbl.find t "a") (Hashtbl.mem t "z") (Hashtbl.find_opt t "c" = Some 6);
  (try print_int (Hashtbl.find t "z") with Not_found -> print_endline "Not_found");
  Hashtbl.filter_map_inplace (fun _ n -> if n mod 2 = 0 then Some (n * 10) else None) t;
  show t; show twin;
  Hashtbl.clear t; Hashtbl.reset twin; Hashtbl.add twin "new" 0;
  show t; show twin

let () =
  let t = Hashtbl.create 4 and sum = ref 0 in
  for i = 0 to 149 do Hashtbl.add t (i mod 50) i done;
  for key = 0 to 24 do Hashtbl.remove t (2 * key) done;
  Hashtbl.iter (fun key data -> sum := !sum + (key * data)) t;
  List.iter (Printf.printf "%d ") (Hashtbl.find_all t 6 @ Hashtbl.find_all t 7);
  Printf.printf "%d %d\n" !sum (Hashtbl.stats t).Hashtbl.num_bindings

type key = Leaf | Real of float | Branch of key * string * key list

let () =
  let t = Hashtbl.create 8 and keys () = [ Leaf; Real 0.; Real nan; Branch (Leaf, String.make 5 'k', [ Real 1. ]) ] in
  List.iteri (fun i key -> Hashtbl.replace t key i) (keys ());
  List.iter (fun key -> print_int (Hashtbl.find t key)) (Real (-0.) :: keys ());
  print_newline ();
  List.iter (Printf.printf "%d ")
    (List.map Hashtbl.hash (keys ())
    @ List.map Hashtbl.hash [ ""; "a"; "abc"; "abcd"; "abcdefg" ]
    @ [ Hashtbl.hash (-1); Hashtbl.hash 1073741823; Hashtbl.hash (List.init 30 succ); Hashtbl.hash [| 1.; 2. |];
        Hashtbl.seeded_hash 42 "seed"; Hashtbl.hash_param 2 100 (1, 2, 3) ]);
  print_newline ()
