//! What the test programs cannot show of the library: its exports, real input, and many numbers.

use std::fs;
use std::path::Path;

use crate::{MINIML, run, sources, text_of};

fn assert_agrees(program: &str, input: &str) {
    let directory = tempfile::tempdir().unwrap();
    let path = text_of(directory.path().join("program.ml"));
    fs::write(&path, program).unwrap();
    let expected = run("ocaml", &[&path], input);
    assert_eq!(expected.status, Some(0), "{}", expected.errors);
    run(MINIML, &["run", &path], input).assert_like(&expected, "the program");
}

/// The values that a library file defines and does not hide.
fn exports(source: &str) -> Vec<&str> {
    let mut names = Vec::new();
    let mut current = None;
    for line in source.lines() {
        let keywords = ["let rec ", "let ", "and ", "external ", "type "];
        if let Some(keyword) = keywords.iter().find(|keyword| line.starts_with(**keyword)) {
            let rest = &line[keyword.len()..];
            let end =
                if rest.starts_with('(') { rest.find(" )").map(|i| i + 2) } else { rest.find(' ') };
            names.extend(current);
            current = (*keyword != "type ").then(|| &rest[..end.unwrap()]);
        }
        if line.ends_with("[@@private]") {
            current = None;
        }
    }
    names.extend(current);
    names
}

/// A name that OCaml lacked would let in programs that are not OCaml. And since only what a program
/// reaches is compiled, nothing else proves that all of the library compiles.
#[test]
fn every_export_compiles_and_is_ocamls_too() {
    let mut program =
        String::from("let kept = ref [] let keep x = kept := (fun () -> x == x) :: !kept\n");
    for path in sources("lib") {
        let module = match Path::new(&path).file_stem().unwrap().to_str().unwrap() {
            "board" | "printf" => continue,
            "core" => "Stdlib".into(),
            stem => stem[..1].to_uppercase() + &stem[1..],
        };
        let source = fs::read_to_string(&path).unwrap();
        for name in exports(&source).iter().filter(|name| !name.ends_with("_OF__")) {
            program += &format!("let () = keep {module}.{name}\n");
        }
    }
    assert!(program.lines().count() > 400);
    assert_agrees(&(program + "let () = print_int (List.length !kept)"), "");
}

#[test]
fn input_in_pieces_of_every_size() {
    let program = r#"
        let () = Printf.printf "%d\n" (read_int ())
        let () = Printf.printf "%g\n" (read_float ())
        let () = Printf.printf "%b\n" (read_int_opt () = None)
        let () = Printf.printf "%d\n" (input_binary_int stdin)
        let () = print_char (input_char stdin); print_int (input_byte stdin)
        let () = print_endline (really_input_string stdin 5000)
        let () = let b = Buffer.create 1 in Buffer.add_channel b stdin 4500; Buffer.output_buffer stdout b
        let () = try while true do Printf.printf "%S\n" (read_line ()) done with End_of_file -> ()"#;
    let lines: Vec<String> = [9600, 0, 1, 4094, 4095, 4096, 0, 10_000, 3]
        .iter()
        .map(|&length| ('a'..='z').cycle().take(length).collect())
        .collect();
    assert_agrees(program, &format!("-12\n2.5e3\n7\r\n\u{e9}ab!?{}", lines.join("\n")));
}

/// OCaml takes all of these from the C library.
#[test]
fn floats_of_every_magnitude_print_parse_and_round_exactly() {
    let program = r#"
        let seed = ref 1
        let random bound = seed := !seed * 2862933555777941757 + 3037000493; (!seed lsr 8) mod bound
        let any_float exponents = ldexp (float (random (1 lsl 53) asr random 53)) (random exponents - exponents / 2 - 60)
        let () =
          for round = 1 to 3000 do
            let exponents = if round mod 3 = 0 then 2100 else 100 in
            let x = any_float exponents and y = -. any_float exponents and digits = random 20 in
            let text = Printf.sprintf "%.*e" digits x in
            Printf.printf "%s %.*f %.*g %s" text digits y digits x (string_of_float y);
            List.iter (fun z -> Printf.printf " %.17g" (if z = z then z else 0.))
              [ float_of_string text; floor y; ceil x; mod_float x y; fst (modf y); fst (frexp x) ];
            Printf.printf " %d\n" (Hashtbl.hash (x, text, !seed))
          done"#;
    assert_agrees(program, "");
}

#[test]
fn the_board_traces_pins_and_keeps_time() {
    let program = r#"
        let () = Board.set_input 3; Board.write 29 true; Printf.printf "%b %b\n" (Board.read 3) (Board.read 29)
        let () = try Board.write 30 true with Invalid_argument name -> print_endline name
        let us = Board.time_us () and ms = Board.time_ms ()
        let () = Board.sleep_us 1500; Board.sleep_ms 3; Board.sleep_ms (-1)
        let () = Printf.printf "%b %b\n" (Board.time_us () - us >= 4500) (Board.time_ms () - ms >= 4)"#;
    let expected = "[board] pin 3 is an input\n[board] pin 29 high\nfalse true\nBoard.write\n\
                    [board] sleep 1500 us\n[board] sleep 3 ms\n[board] sleep -1 ms\ntrue true\n";
    assert_eq!(run(MINIML, &["run", "-"], program).output, expected);
}
