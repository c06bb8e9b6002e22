(* The types that exist before any file is read. *)

type int
type char
type float
type string
type bytes
type exn
type 'a array
type 'a lazy_t
type bool = false | true
type unit = ()
type 'a list = [] | ( :: ) of 'a * 'a list
type 'a option = None | Some of 'a
