(* Cooperative threads with a timer queue and events: the core of a unikernel.

   A thread that is not running is a closure, the rest of its work. It needs no stack of its own, and since
   every step is a tail call, the one real stack never grows. A million switches fit in a fixed heap:

     miniml run --heap 64K threads.ml
     miniml run --target thumbv6m-none-eabi --heap 32K threads.ml *)

type task = unit -> unit

module Fifo = struct
  type 'a t = { mutable front : 'a list; mutable back : 'a list }

  let create () : 'a t = { front = []; back = [] }
  let is_empty (queue : 'a t) : bool = queue.front == [] && queue.back == []
  let push (queue : 'a t) (x : 'a) : unit = queue.back <- x :: queue.back

  let pop (queue : 'a t) : 'a option =
    if queue.front == [] then begin
      queue.front <- List.rev queue.back;
      queue.back <- []
    end;
    match queue.front with
    | [] -> None
    | x :: rest ->
      queue.front <- rest;
      Some x
end

(* A skew heap with the earliest deadline on top. The clock wraps, so times are compared by their difference. *)
module Timers = struct
  type t = Empty | Timer of int * task * t * t

  let rec merge (a : t) (b : t) : t =
    match (a, b) with
    | Empty, rest | rest, Empty -> rest
    | Timer (first, _, _, _), Timer (second, _, _, _) when second - first < 0 -> merge b a
    | Timer (deadline, task, left, right), _ -> Timer (deadline, task, merge right b, left)

  let add (timers : t) (deadline : int) (task : task) : t = merge timers (Timer (deadline, task, Empty, Empty))
end

module Scheduler = struct
  let ready : task Fifo.t = Fifo.create ()
  let timers : Timers.t ref = ref Timers.Empty
  let switches : int ref = ref 0

  (* The deadline that passed last, in milliseconds. Delays count from it and not from the clock, so a periodic
     thread does not drift, and threads wake in the same order on a slow chip as on a fast one. *)
  let now : int ref = ref (Board.time_ms ())

  let soon (task : task) : unit = Fifo.push ready task
  let after (delay : int) (task : task) : unit = timers := Timers.add !timers (!now + delay) task

  (* Wakes the first sleeper if its time has come. With nothing else to do, waits until it has. *)
  let check_timers () : unit =
    match !timers with
    | Timers.Empty -> ()
    | Timers.Timer (deadline, task, left, right) ->
      let remaining = deadline - Board.time_ms () in
      if remaining <= 0 || Fifo.is_empty ready then begin
        if remaining > 0 then Board.sleep_ms remaining;
        now := deadline;
        timers := Timers.merge left right;
        soon task
      end

  (* Returns when every thread has ended, or waits for an event that no thread is left to signal. *)
  let rec run () : unit =
    check_timers ();
    match Fifo.pop ready with
    | None -> ()
    | Some task ->
      incr switches;
      task ();
      run ()
end

(* A thread is given what to do with its result. To block is to store that somewhere and return. *)
type 'a thread = ('a -> unit) -> unit

let return (x : 'a) : 'a thread = fun resume -> resume x
let ( >>= ) (first : 'a thread) (next : 'a -> 'b thread) : 'b thread = fun resume -> first (fun x -> next x resume)
let yield : unit thread = Scheduler.soon
let sleep (milliseconds : int) : unit thread = Scheduler.after milliseconds

(* Runs the threads side by side, and ends when all have. *)
let join (threads : unit thread list) : unit thread =
 fun resume ->
  let running = ref (List.length threads) in
  let finished () =
    decr running;
    if !running = 0 then resume ()
  in
  if !running = 0 then resume ();
  List.iter (fun thread -> Scheduler.soon (fun () -> thread finished)) threads

(* Runs [body 1] to [body count], one after another. *)
let repeat (count : int) (body : int -> unit thread) : unit thread =
  let rec from i = if i > count then return () else body i >>= fun () -> from (i + 1) in
  fun resume -> from 1 resume

module Event = struct
  type 'a t = { mutable waiting : ('a -> unit) list }

  let create () : 'a t = { waiting = [] }
  let wait (event : 'a t) : 'a thread = fun resume -> event.waiting <- resume :: event.waiting

  (* Hands [x] to every thread that waits now. *)
  let signal (event : 'a t) (x : 'a) : unit =
    List.iter (fun resume -> Scheduler.soon (fun () -> resume x)) (List.rev event.waiting);
    event.waiting <- []
end

(* The application: an LED blinks while a sensor reports to a logger. Then ten workers take turns. *)

let led : int = 25
let reading : int Event.t = Event.create ()

let blinker : unit thread =
  repeat 4 (fun i ->
      Board.write led (i mod 2 = 1);
      sleep 50)

let sensor : unit thread =
  repeat 3 (fun i ->
      sleep 60 >>= fun () ->
      Event.signal reading (18 + i);
      return ())

let logger : unit thread =
  repeat 3 (fun _ ->
      Event.wait reading >>= fun degrees ->
      Printf.printf "it is %d degrees\n%!" degrees;
      return ())

let turns : int ref = ref 0

let worker : unit thread =
  repeat 100_000 (fun _ ->
      incr turns;
      yield)

let main : unit thread = join [ blinker; sensor; logger ] >>= fun () -> join (List.init 10 (fun _ -> worker))

let () =
  Board.set_output led;
  main (fun () -> Printf.printf "%d turns in %d task switches\n" !turns !Scheduler.switches);
  Scheduler.run ()
