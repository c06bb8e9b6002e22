(* Blinks the LED of a Raspberry Pi Pico:

     miniml build --board pico --emit uf2 blink.ml

   Under `miniml run` there is no LED, so Board prints what it would do, and three blinks are enough. *)

let led : int = 25

let blink () : unit =
  Board.write led true;
  Board.sleep_ms 250;
  Board.write led false;
  Board.sleep_ms 250

let () =
  print_endline "Hello from mini-ML!";
  Board.set_output led;
  if Board.simulated then for _ = 1 to 3 do blink () done else while true do blink () done
