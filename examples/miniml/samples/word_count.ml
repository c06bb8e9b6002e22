(* The most frequent words of the standard input:

     miniml run word_count.ml -- 5 < README.md *)

let words (line : string) : string list =
  String.lowercase_ascii line
  |> String.map (function 'a' .. 'z' as letter -> letter | _ -> ' ')
  |> String.split_on_char ' '
  |> List.filter (( <> ) "")

let counts : (string, int ref) Hashtbl.t = Hashtbl.create 64

let count (word : string) : unit =
  match Hashtbl.find_opt counts word with Some seen -> incr seen | None -> Hashtbl.add counts word (ref 1)

let rec count_input () : unit =
  match input_line stdin with
  | line ->
    List.iter count (words line);
    count_input ()
  | exception End_of_file -> ()

let () =
  let wanted = if Array.length Sys.argv > 1 then int_of_string Sys.argv.(1) else 10 in
  count_input ();
  Hashtbl.fold (fun word seen all -> (word, !seen) :: all) counts []
  |> List.sort (fun (a, m) (b, n) -> compare (n, a) (m, b))
  |> List.iteri (fun rank (word, seen) -> if rank < wanted then Printf.printf "%6d %s\n" seen word)
