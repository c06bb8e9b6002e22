(* Pins and time: mini-ML's only addition to OCaml's library.

   On a target without pins, such as the host or QEMU, every change to a pin and every sleep prints a line
   instead, and a pin reads as what was last written to it. *)

(* Whether this is such a target. *)
let simulated : bool = Prim.gpio_pins () = 0

(* Bit n is the level of pin n, where pins are only traced. *)
let levels : int ref = ref 0 [@@private]

let check_pin (caller : string) (pin : int) : unit =
  if pin < 0 || pin >= 30 || (Prim.gpio_pins () <> 0 && (Prim.gpio_pins () lsr pin) land 1 = 0) then
    invalid_arg caller
[@@private]

let trace (before : string) (n : int) (after : string) : unit =
  print_string before;
  print_int n;
  print_endline after
[@@private]

(* Makes a pin drive its level. *)
let set_output (pin : int) : unit =
  check_pin "Board.set_output" pin;
  if Prim.gpio_pins () <> 0 then Prim.gpio_direction pin true else trace "[board] pin " pin " is an output"

(* Makes a pin sense its level. *)
let set_input (pin : int) : unit =
  check_pin "Board.set_input" pin;
  if Prim.gpio_pins () <> 0 then Prim.gpio_direction pin false else trace "[board] pin " pin " is an input"

(* Drives an output high ([true]) or low. *)
let write (pin : int) (high : bool) : unit =
  check_pin "Board.write" pin;
  if Prim.gpio_pins () <> 0 then Prim.gpio_write pin high
  else begin
    levels := if high then !levels lor (1 lsl pin) else !levels land lnot (1 lsl pin);
    trace "[board] pin " pin (if high then " high" else " low")
  end

(* Whether a pin is high. *)
let read (pin : int) : bool =
  check_pin "Board.read" pin;
  if Prim.gpio_pins () <> 0 then Prim.gpio_read pin else (!levels lsr pin) land 1 = 1

(* Waits for [count] units, of which a second has [per_second] and one lasts [microseconds]. *)
let sleep (count : int) (per_second : int) (microseconds : int) (name : string) : unit =
  if Prim.gpio_pins () = 0 then trace "[board] sleep " count name;
  let rest = ref count in
  while !rest > 0 do
    let step = if !rest < per_second then !rest else per_second in
    Prim.sleep_us (step * microseconds);
    rest := !rest - step
  done
[@@private]

let sleep_ms (milliseconds : int) : unit = sleep milliseconds 1000 1000 " ms"
let sleep_us (microseconds : int) : unit = sleep microseconds 1_000_000 1 " us"

(* Monotonic clocks with an arbitrary start. With 31-bit integers they wrap, so compare two times by the sign
   of their difference: that is right for up to 12 days in milliseconds and 17 minutes in microseconds. *)
let time_ms () : int = Prim.clock_ms ()
let time_us () : int = Prim.clock_us ()
