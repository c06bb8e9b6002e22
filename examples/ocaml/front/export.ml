(* Writes a unit's Cmm as bytes, which src/read.rs reads.

   Numbers are little-endian, and a string or list starts with its length. Variables and exit labels
   are numbered in the order of their binders, so no two binders of a function share a number. *)

open Cmm
module Labels = Map.Make (Int)

let magic : string = "tamarack-cmm-1\n"

type scope = { variables : int Ident.Map.t; labels : int Labels.t }

let out : Buffer.t = Buffer.create 65536
let positions : (Debuginfo.t, int) Hashtbl.t = Hashtbl.create 256
let variable_count : int ref = ref 0
let label_count : int ref = ref 0
let byte (n : int) : unit = Buffer.add_uint8 out n
let flag (b : bool) : unit = byte (Bool.to_int b)
let count (n : int) : unit = Buffer.add_int32_le out (Int32.of_int n)
let wide (n : int64) : unit = Buffer.add_int64_le out n
let tag (c : char) : unit = Buffer.add_char out c
let string (s : string) : unit = count (String.length s); Buffer.add_string out s
let list (write : 'a -> unit) (items : 'a list) : unit =
  count (List.length items); List.iter write items

(* Zero for none, else a number from 1. The first use of a number is followed by its meaning. *)
let position (dbg : Debuginfo.t) : unit =
  match Hashtbl.find_opt positions dbg with
  | _ when Debuginfo.is_none dbg -> count 0
  | Some known -> count known
  | None ->
    Hashtbl.add positions dbg (Hashtbl.length positions + 1);
    count (Hashtbl.length positions);
    dbg |> list (fun (item : Debuginfo.item) ->
        string item.dinfo_file;
        string (Debuginfo.Scoped_location.string_of_scopes item.dinfo_scopes);
        List.iter (fun n -> count (max 0 n))
          [item.dinfo_line; item.dinfo_char_start; item.dinfo_char_end])

let machtype (ty : machtype) : unit =
  Array.to_list ty
  |> list (function Val -> tag 'v' | Addr -> tag 'a' | Int -> tag 'i' | Float -> tag 'f')

let chunk (c : memory_chunk) : unit =
  tag (match c with
      | Byte_unsigned -> 'b' | Byte_signed -> 'B'
      | Sixteen_unsigned -> 'h' | Sixteen_signed -> 'H'
      | Thirtytwo_unsigned -> 'w' | Thirtytwo_signed -> 'W'
      | Word_int -> 'i' | Word_val -> 'v'
      | Single -> 's' | Double | Double_u -> 'f')

let comparison (c : integer_comparison) : unit =
  byte (match c with Ceq -> 0 | Cne -> 1 | Clt -> 2 | Cle -> 3 | Cgt -> 4 | Cge -> 5)

let float_comparison (c : float_comparison) : unit =
  let relation, negated =
    match c with
    | CFeq -> Ceq, false | CFneq -> Cne, false
    | CFlt -> Clt, false | CFnlt -> Clt, true
    | CFle -> Cle, false | CFnle -> Cle, true
    | CFgt -> Cgt, false | CFngt -> Cgt, true
    | CFge -> Cge, false | CFnge -> Cge, true in
  comparison relation; flag negated

let operation (op : operation) : unit =
  match op with
  | Capply _ -> tag 'A'
  | Cextcall (name, result, params, allocates) ->
    tag 'C'; string name; machtype result;
    list (function XInt -> tag 'i' | XInt32 -> tag 'w' | XInt64 -> tag 'l' | XFloat -> tag 'f') params;
    flag allocates
  | Cload (c, mutability) -> tag 'L'; chunk c; flag (mutability = Asttypes.Mutable)
  | Cstore (c, _) -> tag 'S'; chunk c
  | Calloc -> tag 'N'
  | Caddi -> tag '+' | Csubi -> tag '-' | Cmuli -> tag '*' | Cmulhi -> tag 'h'
  | Cdivi -> tag '/' | Cmodi -> tag '%'
  | Cand -> tag '&' | Cor -> tag '|' | Cxor -> tag '^'
  | Clsl -> tag '<' | Clsr -> tag '>' | Casr -> tag '}'
  | Caddv -> tag 'v' | Cadda -> tag '@'
  | Ccmpi c -> tag 'I'; comparison c
  | Ccmpa c -> tag 'U'; comparison c
  | Ccmpf c -> tag 'F'; float_comparison c
  | Cnegf -> tag 'n' | Cabsf -> tag 'b'
  | Caddf -> tag 'a' | Csubf -> tag 's' | Cmulf -> tag 'm' | Cdivf -> tag 'd'
  | Cfloatofint -> tag 'f' | Cintoffloat -> tag 'i'
  | Craise kind ->
    tag 'R'; byte (match kind with Raise_regular -> 0 | Raise_reraise -> 1 | Raise_notrace -> 2)
  | Ccheckbound -> tag 'B'
  | Copaque -> tag 'O'

let fresh (counter : int ref) : int = incr counter; !counter - 1

let bind (scope : scope) (v : Backend_var.With_provenance.t) : scope =
  let id = Backend_var.With_provenance.var v in
  { scope with variables = Ident.Map.add id (fresh variable_count) scope.variables }

let parameters (scope : scope) (params : (Backend_var.With_provenance.t * machtype) list) : scope =
  list (fun (_, ty) -> machtype ty) params;
  List.fold_left (fun scope (v, _) -> bind scope v) scope params

let rec expression (scope : scope) (e : expression) : unit =
  let here = expression scope in
  match e with
  | Cconst_int (n, _) -> tag 'i'; wide (Int64.of_int n)
  | Cconst_natint (n, _) -> tag 'i'; wide (Int64.of_nativeint n)
  | Cconst_float (x, _) -> tag 'f'; wide (Int64.bits_of_float x)
  | Cconst_symbol (name, _) -> tag '@'; string name
  | Cvar v -> tag 'v'; count (Ident.Map.find v scope.variables)
  | Clet (v, value, body) -> tag 'l'; here value; expression (bind scope v) body
  | Clet_mut (v, ty, value, body) -> tag 'm'; machtype ty; here value; expression (bind scope v) body
  | Cphantom_let (_, _, body) -> here body
  | Csequence (first, rest) -> tag ';'; here first; here rest
  | Cassign (v, value) -> tag '='; count (Ident.Map.find v scope.variables); here value
  | Ctuple items -> tag ','; list here items
  | Cop (op, args, dbg) -> tag 'o'; operation op; position dbg; list here args
  | Cifthenelse (test, _, yes, _, no, _) -> tag '?'; here test; here yes; here no
  | Cswitch (x, table, arms, _) ->
    tag 's'; here x; list count (Array.to_list table);
    list (fun (arm, _) -> here arm) (Array.to_list arms)
  | Ccatch (_, handlers, body) ->
    let add labels (label, _, _, _) = Labels.add label (fresh label_count) labels in
    let scope = { scope with labels = List.fold_left add scope.labels handlers } in
    tag 'c';
    list (fun (_, params, handler, _) -> expression (parameters scope params) handler) handlers;
    expression scope body
  | Cexit (label, args) -> tag 'x'; count (Labels.find label scope.labels); list here args
  | Ctrywith (body, v, handler, _) -> tag 't'; here body; expression (bind scope v) handler

let data_item (item : data_item) : unit =
  let bytes size value = tag 's'; count size; Buffer.add_subbytes out value 0 size in
  let number size n =
    let value = Bytes.create 8 in
    Bytes.set_int64_le value 0 n; bytes size value in
  match item with
  | Cdefine_symbol name -> tag ':'; string name
  | Cglobal_symbol name -> tag 'g'; string name
  | Cint8 n -> number 1 (Int64.of_int n)
  | Cint16 n -> number 2 (Int64.of_int n)
  | Cint32 n -> number 4 (Int64.of_nativeint n)
  | Cint n -> number Arch.size_int (Int64.of_nativeint n)
  | Csingle x -> number 4 (Int64.of_int32 (Int32.bits_of_float x))
  | Cdouble x -> number 8 (Int64.bits_of_float x)
  | Csymbol_address name -> tag '@'; string name
  | Cstring text -> tag 's'; string text
  | Cskip n -> tag 'z'; count n
  | Calign n -> tag 'a'; count n

let phrase (p : phrase) : unit =
  match p with
  | Cdata items -> tag 'd'; list data_item items
  | Cfunction f ->
    variable_count := 0; label_count := 0;
    tag 'f'; string f.fun_name; position f.fun_dbg;
    let scope = { variables = Ident.Map.empty; labels = Labels.empty } in
    expression (parameters scope f.fun_args) f.fun_body

let write (path : string) (phrases : phrase list) : unit =
  Buffer.clear out; Hashtbl.reset positions;
  Buffer.add_string out magic;
  byte Arch.size_addr; flag !Clflags.debug; string (Compilenv.make_symbol None);
  list phrase phrases;
  let channel = open_out_bin path in
  Buffer.output_buffer channel out; close_out channel
