(* List: results, the order of calls, and errors. *)

let show l = print_endline (String.concat " " (List.map string_of_int l))
let flags l = show (List.map (fun b -> if b then 1 else 0) l)
let say x = print_int x; x
let even n = n mod 2 = 0
let l = [ 3; 1; 4; 1; 5 ] and m = [ 9; 2; 6; 5; 3 ]

let () =
  show [ List.length l; List.hd l; List.nth l 2; List.find even m; List.compare_lengths l []; List.compare_length_with l 5 ];
  List.iter show
    [ List.tl l; List.rev l; List.cons 0 l; List.append l m; List.rev_append l m; List.concat [ l; []; m ];
      List.flatten []; List.filter even m; List.find_all even l; fst (List.partition even m); snd (List.partition even m);
      List.filter_map (fun n -> if n > 2 then Some (-n) else None) l; List.concat_map (fun n -> [ n; n ]) l;
      List.merge compare [ 1; 3; 5 ] [ 2; 3; 9 ]; List.sort_uniq compare (l @ m); snd (List.split (List.combine l m)) ];
  flags
    [ List.mem 4 l; List.mem [ 1 ] [ [ 1 ] ]; List.memq (ref 1) [ ref 1 ]; List.mem nan [ nan ]; List.for_all even [];
      List.exists even l; List.for_all2 ( <> ) l m; List.exists2 ( = ) l m; List.exists2 ( = ) [ 1 ] [ 1; 2 ];
      List.nth_opt l 5 = None; List.find_opt even l = Some 4 ]

let () =
  show (List.init 3 say);
  show (List.map say l);
  show (List.mapi (fun i x -> say i * x) l);
  show (List.rev_map say l);
  show (List.map2 (fun a b -> say a + b) l m);
  show (List.rev_map2 (fun a b -> say a + b) l m);
  show (List.fold_left (fun r x -> say x :: r) [] l);
  show (List.fold_right (fun x r -> say x :: r) l []);
  show (List.fold_left2 (fun r a b -> say a :: b :: r) [] l m);
  show (List.fold_right2 (fun a b r -> say a :: b :: r) l m []);
  List.iteri (Printf.printf "%d:%d ") l;
  List.iter2 (Printf.printf "%d,%d ") l m;
  print_newline ()

let () =
  let key = String.make 1 'b' in
  let pairs = [ ("a", 1); (key, 2); ("c", 3); ("b", 4) ] in
  show [ List.assoc "b" pairs; List.assq key pairs ];
  flags [ List.mem_assoc "c" pairs; List.mem_assq "c" []; List.assoc_opt "z" pairs = None; List.assq_opt key pairs = Some 2 ];
  List.iter (fun rest -> show (List.map snd rest))
    [ List.remove_assoc "b" pairs; List.remove_assoc "z" pairs; List.remove_assq key pairs ]

let attempt f =
  try ignore (f ()) with
  | Failure s -> print_endline ("Failure " ^ s)
  | Invalid_argument s -> print_endline ("Invalid_argument " ^ s)
  | Not_found -> print_endline "Not_found"

let () =
  attempt (fun () -> List.hd []);
  attempt (fun () -> List.tl []);
  attempt (fun () -> List.nth l 5);
  attempt (fun () -> List.nth l (-1));
  attempt (fun () -> List.init (-1) succ);
  attempt (fun () -> List.find even [ 1 ]);
  attempt (fun () -> List.assoc 1 []);
  attempt (fun () -> List.combine l []);
  attempt (fun () -> List.map2 (fun a _ -> say a) l [ 0 ]);
  attempt (fun () -> List.rev_map2 (fun a _ -> say a) l [ 0 ]);
  attempt (fun () -> List.iter2 (fun a _ -> print_int a) l [ 0 ]);
  attempt (fun () -> List.fold_left2 (fun _ a _ -> say a) 0 l [ 0 ]);
  attempt (fun () -> List.fold_right2 (fun a _ _ -> say a) l [ 0 ] 0);
  attempt (fun () -> List.for_all2 ( > ) l [ 0 ]);
  attempt (fun () -> List.exists2 ( < ) l [ 0 ])
