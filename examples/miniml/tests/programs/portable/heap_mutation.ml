(* Old blocks of every kind are pointed at young ones, over and over. *)

type cell = { mutable text : string; mutable weight : float; mutable next : cell option }

let seed = ref 1
let random bound = seed := ((!seed * 75) + 74) mod 65537; !seed mod bound
let size = 64
let cells = Array.init size (fun i -> { text = string_of_int i; weight = 0.; next = None })
let lists = Array.make size []
let latest = ref (fun () -> 0)
let suspended = Array.init size (fun i -> lazy [ i ])

let () =
  for step = 1 to 20_000 do
    let i = random size in
    match random 7 with
    | 0 -> cells.(i).text <- string_of_int step
    | 1 -> cells.(i).weight <- cells.(random size).weight +. 0.5
    | 2 -> cells.(i).next <- Some { text = cells.(random size).text; weight = float step; next = None }
    | 3 -> lists.(i) <- (match lists.(random size) with a :: b :: _ -> [ step; a; b ] | short -> step :: short)
    | 4 -> let pair = (i, step) in latest := fun () -> fst pair + snd pair
    | 5 -> ignore (Lazy.force suspended.(random size)); suspended.(i) <- lazy [ step; i ]
    | _ -> Array.blit lists (i / 2) lists (random (size / 2)) 4; Array.fill lists i 1 [ step ]
  done

let () =
  let digest = ref (!latest ()) in
  let mix n = digest := ((!digest * 31) + n) land 0xffffff in
  let rec visit cell = mix (int_of_string cell.text); mix (truncate cell.weight); Option.iter visit cell.next in
  Array.iter visit cells;
  Array.iter (List.iter mix) lists;
  Array.iter (fun s -> List.iter mix (Lazy.force s)) suspended;
  Printf.printf "%d\n" !digest
