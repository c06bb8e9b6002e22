//! The toplevel on a pseudo-terminal.

use std::process::Command;

use rexpect::session::{PtySession, spawn_command};

use crate::MINIML;

struct Terminal(PtySession);

impl Terminal {
    fn start() -> Terminal {
        let mut command = Command::new(MINIML);
        command.env("TERM", "xterm");
        let mut terminal = Terminal(spawn_command(command, Some(60_000)).unwrap());
        terminal.see("Type #help;; for help.");
        terminal
    }

    #[track_caller]
    fn see(&mut self, text: &str) {
        self.0.exp_string(text).unwrap();
    }

    fn press(&mut self, keys: &str) {
        self.0.send(keys).and_then(|_| self.0.flush()).unwrap();
    }

    /// Types at the next prompt, and waits for an answer.
    #[track_caller]
    fn ask(&mut self, keys: &str, answer: &str) {
        self.see("# ");
        self.press(keys);
        self.see(answer);
    }
}

#[test]
fn editing_history_and_phrases_of_several_lines() {
    let mut terminal = Terminal::start();
    terminal.ask("let rec fact n =\r", "\n");
    terminal.see("  ");
    terminal.press("if n = 0 then 1 else n * fact (n - 1);;\r");
    terminal.see("val fact : int -> int = <fun>");
    // A backspace, and Ctrl-A to go back to the start.
    terminal.ask("56\x7f;;\x01fact \r", "- : int = 120");
    // The up arrow, and two steps left.
    terminal.ask("\x1b[A\x1b[D\x1b[D + 1\r", "- : int = 121");
    terminal.ask("half a phrase\x03", "\n");
    terminal.ask("fact 3;;\r", "- : int = 6");
    terminal.see("# ");
    terminal.press("\x04");
    terminal.0.exp_eof().unwrap();
}

#[test]
fn failures_and_ctrl_c_return_to_the_prompt() {
    let mut terminal = Terminal::start();
    terminal.ask("let kept = List.init 3 string_of_int;;\r", "val kept");
    terminal.ask("kept + 1;;\r", "type string list, but type int was expected");
    terminal.ask("List.hd [];;\r", "Exception: Failure \"hd\".");
    terminal.ask("let rec deep n = 1 + deep n in deep 0;;\r", "Stack overflow");
    for endless in [
        "while true do () done",
        "let rec f x = g x and g x = f x in f 0",
        "let r = ref [] in while true do r := [ref 0] done",
    ] {
        terminal.ask(&format!("print_endline (\"runn\" ^ \"ing\"); {endless};;\r"), "running");
        terminal.press("\x03");
        terminal.see("Interrupted.");
    }
    terminal.ask("print_endline (\"read\" ^ \"ing\"); read_line ();;\r", "reading");
    terminal.press("a line\r");
    terminal.see("- : string = \"a line\"");
    terminal.ask("kept;;\r", "[\"0\"; \"1\"; \"2\"]");
}
