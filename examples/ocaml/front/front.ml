(* ocamlopt, with everything after Cmm left to the program that TAMARACK_BACK_END names. *)

let program : string = "tamarack-ocamlopt"
let save_cmm : bool ref = ref false
let self_check : bool ref = ref false

let own_options : (string * Arg.spec * string) list =
  [ "-save-cmm", Arg.Set save_cmm, " Keep the Cmm that tamarack is given, as a .tcmm file";
    "-self-check", Arg.Set self_check, " Make tamarack check the result of each of its passes" ]

(* The options that steer or show the passes that tamarack replaces. *)
let unsupported : string list =
  [ "-dsel"; "-dcombine"; "-dcse"; "-dlive"; "-dspill"; "-dsplit"; "-dinterf"; "-dprefer";
    "-dalloc"; "-dreload"; "-dscheduling"; "-dlinear"; "-dinterval"; "-save-ir-after" ]

let refuse (what : string) : 'a =
  Compenv.fatal (Printf.sprintf "%s: %s needs ocamlopt's own back end." program what)

let target : (module Backend_intf.S) =
  (module struct
    include Compilenv
    include Import_approx
    include Arch
    let max_sensible_number_of_arguments = Proc.max_arguments_for_tailcalls - 1
  end)

let to_cmm (unit : Compile_common.info) (typed : Typedtree.implementation) : Cmm.phrase list =
  let show flag = Misc.print_if unit.ppf_dump flag in
  Compilenv.reset ?packname:!Clflags.for_package unit.module_name;
  Clflags.(use_inlining_arguments_set classic_arguments);
  let raw =
    Translmod.transl_store_implementation unit.module_name (typed.structure, typed.coercion)
    |> show Clflags.dump_rawlambda Printlambda.program in
  Ident.Set.iter Compilenv.require_global raw.required_globals;
  let phrases =
    { raw with code = Simplif.simplify_lambda raw.code }
    |> show Clflags.dump_lambda Printlambda.program
    |> Closure_middle_end.lambda_to_clambda ~backend:target ~prefixname:unit.output_prefix
      ~ppf_dump:unit.ppf_dump
    |> Cmmgen.compunit in
  (* Naming each external keeps it in the executable, for plug-ins that inline a call to it. *)
  let externals =
    List.filter Primitive.native_name_is_external !Translmod.primitive_declarations
    |> List.map Primitive.native_name |> Cmm_helpers.reference_symbols in
  List.rev (externals :: List.rev phrases)
  |> show Clflags.dump_cmm (Format.pp_print_list Printcmm.phrase)

let to_object (unit : Compile_common.info) (phrases : Cmm.phrase list) : unit =
  let cmm = if !save_cmm then unit.output_prefix ^ ".tcmm" else Filename.temp_file "caml" ".tcmm" in
  let given condition args = if condition then args else [] in
  let setting =
    if !Clflags.use_linscan then "fast" else if !Clflags.optimize_for_speed then "speed" else "size" in
  let args =
    [ "--back-end"; "--opt=" ^ setting; "--output=" ^ Compile_common.obj unit ]
    @ given !Clflags.keep_asm_file [ "--listing=" ^ unit.output_prefix ^ Config.ext_asm ]
    @ given !self_check [ "--self-check" ]
    @ [ "--"; cmm ] in
  Fun.protect ~finally:(fun () -> if not !save_cmm then Misc.remove_file cmm) @@ fun () ->
  Export.write cmm phrases;
  if Ccomp.command (Filename.quote_command (Sys.getenv "TAMARACK_BACK_END") args) <> 0 then
    raise (Compenv.Exit_with_status 2)

let implementation ~(start_from : Clflags.Compiler_pass.t) ~(source_file : string)
    ~(output_prefix : string) : unit =
  if start_from <> Parsing then refuse source_file;
  if !Clflags.stop_after = Some Scheduling then refuse "-stop-after scheduling";
  Compile_common.with_info ~native:true ~tool_name:"ocamlopt" ~source_file ~output_prefix
    ~dump_ext:"cmx"
  @@ Compile_common.implementation ~backend:(fun unit typed ->
      let phrases = Profile.record "cmm" (to_cmm unit) typed in
      Profile.record "tamarack" (to_object unit) phrases;
      Compilenv.save_unit_info (Compile_common.cmx unit))

(* What ocamlopt does once the sources are compiled. *)
let link () : unit =
  let open Clflags in
  let inputs = Compenv.get_objfiles ~with_ocamlparam:false in
  let named () = Compenv.extract_output !output_name in
  let write output action =
    Compmisc.init_path ();
    Compmisc.with_ppf_dump ~file_prefix:output (fun ppf_dump -> action ppf_dump output);
    Warnings.check_fatal () in
  let program ppf_dump = Asmlink.link ~ppf_dump (Compenv.get_objfiles ~with_ocamlparam:true) in
  match !Compenv.stop_early, !make_archive, !make_package, !shared, !output_c_object with
  | true, false, false, false, false -> ()
  | false, true, false, false, false -> write (named ()) (fun _ -> Asmlibrarian.create_archive inputs)
  | false, false, true, false, false ->
    write (named ()) (fun ppf_dump ->
        Asmpackager.package_files ~ppf_dump ~backend:target (Compmisc.initial_env ()) inputs)
  | false, false, false, true, false ->
    write (named ()) (fun ppf_dump -> Asmlink.link_shared ~ppf_dump inputs)
  | false, false, false, false, true ->
    if List.exists (Filename.check_suffix (named ())) Config.[ ext_obj; ext_dll ]
    then write (named ()) program
    else Compenv.fatal "With -output-obj, the output must be an object or a shared library."
  | false, false, false, false, false ->
    if inputs <> [] || !Compenv.has_linker_inputs then
      write (Compenv.default_output !output_name) program
  | _ -> Compenv.fatal "-c, -i, -stop-after, -a, -pack, -shared and -output-obj exclude each other."

let main (ppf : Format.formatter) : unit =
  let module Stock = Main_args.Make_optcomp_options (Main_args.Default.Optmain) in
  let checked ((name, _, _) as option) =
    if List.mem name unsupported then name, Arg.Unit (fun () -> refuse name), " (not supported)"
    else option in
  let depend = "-depend", Arg.Unit Makedepend.main_from_option, "<options> Compute dependencies" in
  Clflags.native_code := true;
  Compenv.readenv ppf Before_args;
  Clflags.add_arguments __LOC__
    (Arch.command_line_options @ List.map checked Stock.list @ depend :: own_options);
  Compenv.parse_arguments (ref Sys.argv) Compenv.anonymous program;
  Compmisc.read_clflags_from_env ();
  if !Clflags.plugin then Compenv.fatal "-plugin is not supported.";
  Compenv.process_deferred_actions (ppf, implementation, Optcompile.interface, ".cmx", ".cmxa");
  Compenv.readenv ppf Before_link;
  link ();
  Profile.print Format.std_formatter !Clflags.profile_columns

let () =
  match main Format.err_formatter with
  | () -> ()
  | exception Compenv.Exit_with_status status -> exit status
  | exception Arg.Bad message -> prerr_endline message; exit 2
  | exception error -> Location.report_exception Format.err_formatter error; exit 2
