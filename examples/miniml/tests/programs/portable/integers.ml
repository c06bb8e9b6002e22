(* Arithmetic that comes out the same at 31 and at 63 bits. *)

let samples = [ 0; 1; -1; 7; -7; 100; -32768; 1073741823; -1073741823 ]

let () =
  List.iter
    (fun n ->
      Printf.printf "%d: %d %d %d %d %d %d %d %d %d %d\n" n (n / 2) (n mod 2) (n / 7) (n mod 7) (n / -8) (n mod -8)
        (n / 1) (n / -1) (n / 1000) (n mod 65536);
      List.iter (fun d -> if d <> 0 then Printf.printf " %d,%d" (n / d) (n mod d)) samples;
      Printf.printf "\n %d %d %d %d %d %d\n" (n asr 1) (n asr 30) (n land 0xff0) (n lor 5) (n lxor -2) (lnot n))
    samples

let () =
  List.iter (Printf.printf "%b ")
    [ max_int + 1 = min_int; min_int - 1 = max_int; -min_int = min_int; abs min_int = min_int;
      min_int / -1 = min_int; min_int mod -1 = 0; max_int * 2 = -2; -1 lsr 1 = max_int; max_int lsl 1 = -2;
      min_int < max_int; compare min_int max_int = -1; succ max_int < 0; pred min_int > 0;
      int_of_string (string_of_int min_int) = min_int; int_of_string (Printf.sprintf "0x%x" (-5)) = -5 ];
  print_newline ()

let rec gcd a b = if b = 0 then abs a else gcd b (a mod b)

let rec power_mod base exponent modulus =
  if exponent = 0 then 1
  else
    let half = power_mod (base * base mod modulus) (exponent lsr 1) modulus in
    if exponent land 1 = 1 then half * base mod modulus else half

let count_bits n =
  let count = ref 0 in
  for bit = 0 to 29 do count := !count + ((n lsr bit) land 1) done;
  !count

let () =
  Printf.printf "%d %d %d\n" (gcd 1071 (-462)) (power_mod 7 100_000 30_011) (count_bits 0x2BAD_F00D);
  let minus_one = List.nth samples 2 in
  Printf.printf "%b %d\n" (min_int / minus_one = min_int) (min_int mod minus_one);
  (* The low bits of a product that overflows do not depend on the width. *)
  let hash = List.fold_left (fun h n -> (h * 16777619) lxor n) 21661362 samples in
  Printf.printf "%x\n" (hash land 0x3fff_ffff)
