(* Long arithmetic in arrays: a factorial and the digits of pi. *)

let factorial n =
  let limbs = Array.make 50 0 and used = ref 1 in
  limbs.(0) <- 1;
  for factor = 2 to n do
    let carry = ref 0 in
    for i = 0 to !used - 1 do
      let product = (limbs.(i) * factor) + !carry in
      limbs.(i) <- product mod 10_000;
      carry := product / 10_000
    done;
    if !carry > 0 then begin limbs.(!used) <- !carry; incr used end
  done;
  print_int limbs.(!used - 1);
  for i = !used - 2 downto 0 do Printf.printf "%04d" limbs.(i) done;
  print_newline ()

(* Rabinowitz and Wagon's spigot, four digits at a time. *)
let pi groups =
  let remainders = Array.make ((14 * groups) + 1) 2000 and held = ref 0 in
  for group = groups downto 1 do
    let carry = ref 0 in
    for i = 14 * group downto 1 do
      let x = (!carry * i) + (remainders.(i) * 10_000) in
      remainders.(i) <- x mod ((2 * i) - 1);
      carry := x / ((2 * i) - 1)
    done;
    Printf.printf "%04d" (!held + (!carry / 10_000));
    held := !carry mod 10_000
  done;
  print_newline ()

let () = factorial 100; pi 20
