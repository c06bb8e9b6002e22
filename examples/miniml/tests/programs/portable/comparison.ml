(* Structural and physical comparison, at known types and through generic code. *)

type t = A | B | C of int | D of int * int | E of t
type point = { x : float; y : float }

let generic a b =
  let bit c = if c then '1' else '0' in
  Printf.printf "%2d %c%c%c%c%c%c  " (compare a b) (bit (a = b)) (bit (a <> b)) (bit (a < b)) (bit (a <= b))
    (bit (a > b)) (bit (a >= b))

let neighbours values =
  let rec each = function a :: (b :: _ as rest) -> generic a b; generic b a; each rest | _ -> () in
  each values;
  generic (List.hd values) (List.hd values);
  print_newline ()

let () =
  neighbours [ min_int; -1; 0; max_int ];
  neighbours [ nan; neg_infinity; -0.; 0.; 1e-300 ];
  neighbours [ ""; "\000"; "a"; "abcdefgh"; "abcdefgh\000"; "abcdefgi"; "b"; "\255" ];
  neighbours [ A; B; C 5; D (0, 1); D (1, 0); E A; E (E A) ];
  neighbours [ []; [ 1 ]; [ 1; 1 ]; [ 2 ] ];
  neighbours [ [||]; [| 9 |]; [| 1; 2 |]; [| 1; 3 |] ];
  neighbours [ [| nan |]; [| 9. |]; [| 1.; 2. |]; [| 1.; nan |] ];
  neighbours [ { x = nan; y = 0. }; { x = 0.; y = nan }; { x = 1.; y = nan } ];
  neighbours [ (Some nan, 'a'); (None, 'b'); (Some 1., 'a'); (Some 1., 'b') ];
  neighbours [ ref (Bytes.of_string "x"); ref (Bytes.of_string "y") ]

let () =
  let floats (a : float) b = Printf.printf "%d %b %b %b %b %b\n" (compare a b) (a = b) (a <> b) (a < b) (a >= b) (not (a > b)) in
  floats nan nan; floats nan 1.; floats 1. nan; floats 0. (-0.); floats 1. 2.;
  let strings (a : string) b = Printf.printf "%d %b %b %b\n" (compare a b) (a = b) (a < b) (a >= b) in
  strings "abc" "abd"; strings "abc" "ab"; strings (String.make 9 'x') "xxxxxxxxx";
  Printf.printf "%d %d %d %b\n" (compare 'a' 'z') (compare true false) (compare () ()) (false < true);
  Printf.printf "%g %g %g %g %s\n" (min nan 1.) (min 1. nan) (max nan 1.) (max 1. nan) (max "a" "b")

let () =
  let r = ref 1 and l = List.init 2 succ in
  Printf.printf "%b %b %b %b %b %b\n" (r == r) (r == ref 1) (r = ref 1) (l == List.tl (0 :: l)) (A == A) (l != List.map abs l);
  Printf.printf "%d\n" (let f = ( + ) !r in compare f f)
