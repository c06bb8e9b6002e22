(* How a program ends. Every image holds this code, so it is kept small. *)

let handlers : (unit -> unit) list ref = ref [] [@@private]
let at_exit (handler : unit -> unit) : unit = handlers := handler :: !handlers

(* A handler leaves the list before it runs: it runs once, even if it raises or calls [exit]. *)
let rec wind_up () : unit =
  match !handlers with
  | [] -> Channel.flush_all ()
  | handler :: rest ->
    handlers := rest;
    handler ();
    wind_up ()
[@@private]

let exit (status : int) : 'a =
  wind_up ();
  Prim.halt status

(* Needs no buffer, since the heap may be full. *)
let say (s : string) : unit = Channel.send 2 (Prim.as_bytes s) 0 (Prim.string_length s) [@@private]

(* Types are gone at run time, so only integers and strings can be shown, as in an ocamlopt program. *)
let say_fields (block : Prim.obj) (first : int) : unit =
  for i = first to Prim.size block - 1 do
    say (if i = first then "(" else ", ");
    let value = Prim.field block i in
    if Prim.is_int value then say (Int_text.decimal (Prim.cast value))
    else if Prim.tag value = Prim.string_tag then begin
      say "\"";
      say (Prim.cast value);
      say "\""
    end
    else say "_"
  done;
  say ")"
[@@private]

let say_exception (error : exn) : unit =
  let block : Prim.obj = Prim.cast error in
  let constant = Prim.tag block = Prim.exception_tag in
  say "Fatal error: exception ";
  say (Prim.cast (Prim.field (if constant then block else Prim.field block 0) 0));
  (match error with
   | Match_failure _ | Assert_failure _ -> say_fields (Prim.field block 1) 0
   | _ -> if not constant then say_fields block 1);
  say "\n"
[@@private]

let rec uncaught (error : exn) : 'a =
  match wind_up () with
  | exception _ -> uncaught error
  | () ->
    (try say_exception error with _ -> ());
    Prim.halt 2
