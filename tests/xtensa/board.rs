//! The boards. esptool and Renode are not in Debian, so their tests run only on request.

use crate::tools::Scratch;
use crate::{CHIPS, parse};
use std::time::Duration;
use tamarack::Target;
use tamarack::output::{Image, LinkError};
use tamarack_cli::{CompileArgs, Driver};

const HELLO: &str = r#"
    data greetings { word 1 }
    func tamarack_main() -> word {
        let text = alloc(1 << 10, immediate("Hello from the ESP32\n" << 1 | word[greetings]))
        tamarack_write(1, to_int(val[text]) >>u 1, 21)
        return 7
    }"#;

fn on_esp32(source: &str) -> (Image, Result<Vec<u8>, LinkError>) {
    let driver =
        Driver::new(&CompileArgs { board: Some("esp32".into()), ..<_>::default() }).unwrap();
    let image = driver.link(parse(source)).unwrap();
    let file = (driver.board().formats[0].encode)(&image);
    (image, file)
}

#[test]
fn a_fault_ends_qemu_with_its_cause() {
    for target in CHIPS.map(|isa| Some(Target::new(isa).triple().to_string())) {
        let driver = Driver::new(&CompileArgs { target, ..<_>::default() }).unwrap();
        for (statement, cause) in [("trap", 0), ("return i32[opaque(argv + 1)]", 9)] {
            let source = format!("func main(argc: i32, argv: word) -> i32 c {{ {statement} }}");
            let image = driver.link(parse(&source)).unwrap();
            let run = driver.capture(&image, Duration::from_secs(60)).unwrap();
            assert_eq!(run.status, Ok(132 + cause));
            assert!(
                run.errors.starts_with(format!("exception 0x0{cause} at 0x").as_bytes()),
                "{run}"
            );
        }
    }
}

#[test]
fn only_qemu_goes_without_multiply_high() {
    let source = "func high(x: word, y: word) -> word c { return umulh(x, y) }";
    for (board, has_it) in [("qemu", false), ("esp32", true)] {
        let (target, board) = (Some("xtensa-esp32-none-elf".into()), Some(board.into()));
        let driver = Driver::new(&CompileArgs { target, board, ..<_>::default() }).unwrap();
        assert_eq!(driver.target().traits(&driver.target().bare_abi()).multiply_high, has_it);
        let scratch = Scratch::new();
        let (emit, output) = (Some("asm".into()), Some(scratch.path("high.s")));
        let output = tamarack_cli::OutputArgs { emit, output, ..<_>::default() };
        driver.build(parse(source), &["high.cmm"], &output).unwrap();
        assert!(String::from_utf8(scratch.read("high.s")).unwrap().contains("muluh"));
    }
}

#[test]
fn an_image_holds_each_section_and_ends_with_its_hash() {
    let (image, file) = on_esp32(HELLO);
    let (file, scratch) = (file.unwrap(), Scratch::new());
    let (contents, hash) = file.split_at(file.len() - 32);
    let mut rest = &contents[24..];
    for section in image.sections.iter().filter(|section| !section.bytes.is_empty()) {
        let header = [section.address as u32, section.size as u32].map(u32::to_le_bytes);
        rest = rest.strip_prefix(&[header.as_flattened(), &section.bytes].concat()[..]).unwrap();
    }
    assert!(contents.len() % 16 == 0 && rest.len() <= 16);
    scratch.write("contents", contents);
    let hash: String = hash.iter().map(|byte| format!("{byte:02x}")).collect();
    assert!(scratch.run("sha256sum", &["contents"]).starts_with(&hash));
}

#[test]
fn data_that_would_overwrite_the_boot_rom_is_refused() {
    let source = "data large { word 1; zeros 180000 }
                  func main(argc: i32) -> i32 c { return i32[large, volatile] }";
    let error = on_esp32(source).1.unwrap_err().to_string();
    assert!(error.contains("the boot ROM cannot load \".data\""), "{error}");
}

#[test]
#[ignore = "needs esptool, from PyPI"]
fn esptool_finds_the_checksum_and_hash_valid() {
    let scratch = Scratch::new();
    scratch.write("hello.bin", on_esp32(HELLO).1.unwrap());
    let report = scratch.run("esptool", &["image-info", "hello.bin"]);
    assert!(report.contains("ESP32") && report.matches(" (valid)").count() == 2, "{report}");
}

#[test]
#[ignore = "needs Renode"]
fn hello_prints_on_uart0_in_renode() {
    let run = tamarack_fuzz::renode::run(&on_esp32(HELLO).0).unwrap();
    assert_eq!((run.status, &*run.output), (Ok(7), &b"Hello from the ESP32\r\n"[..]));
}
