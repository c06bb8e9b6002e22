//! The samples on every target, and blinking on a Cortex-M0+.

use crate::prints;
use lambda::{Options, Strategy};
use tamarack::ir::WordSize;
use tamarack::ir::text::Parser;
use tamarack_armv6m_emulator::Emulator;
use tamarack_armv6m_emulator::pico::Pico;
use tamarack_cli::{CompileArgs, Driver};

/// A sample as it is written by hand, and as it is exported from Agda.
macro_rules! samples {
    ($ours:literal, $agda:literal) => {
        [
            include_str!(concat!("../../programs/", $ours, ".lam")),
            include_str!(concat!("../../programs/agda/", $agda, ".lam")),
        ]
    };
}

/// With `LAMBDA_ALL_TARGETS` set, both sources run on every target. Otherwise each runs on one,
/// starting from `first`.
fn runs(first: usize, sources: [&str; 2], expected: &str) {
    let targets = tamarack::isa::all();
    let count = if std::env::var_os("LAMBDA_ALL_TARGETS").is_some() { targets.len() } else { 1 };
    for (source, first) in sources.into_iter().zip(first..) {
        for target in targets.iter().cycle().skip(first).take(count) {
            prints(&["run", "--target", &target.triple().to_string()], source, expected);
        }
    }
}

#[test]
fn hello() {
    let power = "1606938044258990275541962092341162602522202993782792835301376";
    runs(1, samples!("hello", "Hello"), &format!("Hello, wörld!\n2^200 = {power}\n"));
}

#[test]
fn threads() {
    runs(3, samples!("threads", "Threads"), &("cat\nfish\n".repeat(3) + "fish\nfish\n"));
}

#[test]
fn the_counter_shows_the_right_pins() {
    let outputs = (2..6).map(|pin| format!("[board] pin {pin} is an output\n"));
    let levels = (0..64).map(|step| {
        let (number, bit) = (step / 4, step % 4);
        format!("[board] pin {} {}\n", 2 + bit, ["low", "high"][number >> bit & 1])
    });
    runs(2, samples!("counter", "Counter"), &outputs.chain(levels).collect::<String>());
}

/// Stands in for a board: it exits with 0 when pin 25 has gone on and off `BLINKS` times.
const PINS: &str = "
    extern func tamarack_exit(word) nogc
    data changes { word 0 }
    func test_gpio_pins() -> word nogc { return 1 << 25 }
    func test_gpio_direction(_pin: word, _output: word) nogc noinline {}
    func test_sleep_us(_microseconds: word) nogc noinline {}
    func test_gpio_write(pin: word, level: word) nogc noinline {
        word[changes] += 1
        if pin != 25 || level != word[changes] & 1 { tamarack_exit(1) }
        if word[changes] == 2 * BLINKS { tamarack_exit(0) }
    }";

/// The cycles that a blink takes on average, in a 32 KiB heap.
fn blink(source: &str, strategy: Strategy, blinks: i64) -> u64 {
    let module = lambda::compile(source, WordSize::Bits32, Options { strategy, normalize: false });
    let text = module
        .unwrap()
        .to_string()
        .replace("tamarack_gpio", "test_gpio")
        .replace("tamarack_sleep", "test_sleep");
    let mut parser = Parser::new(WordSize::Bits32);
    let module = parser
        .define("BLINKS", blinks)
        .source("blink", &text)
        .source("pins", PINS)
        .parse()
        .unwrap();
    let target = Some("thumbv6m-none-eabi".into());
    let driver =
        Driver::new(&CompileArgs { target, heap: Some(32 << 10), ..<_>::default() }).unwrap();
    let mut emulator = Emulator::new(&driver.link(module).unwrap().to_elf().unwrap()).unwrap();
    emulator.fuel = 1_000_000 * blinks.cast_unsigned();
    assert_eq!(emulator.run().unwrap(), 0, "{}", String::from_utf8_lossy(&emulator.errors));
    emulator.cycles / blinks.cast_unsigned()
}

/// `LAMBDA_BLINKS` and `LAMBDA_BUBS_BLINKS` set how many blinks the strategies make.
#[test]
fn blinking_is_cheap_and_leaks_nothing() {
    let blinks = |name, usual| std::env::var(name).map_or(usual, |count| count.parse().unwrap());
    for source in samples!("blink", "Blink") {
        let compiled = blink(source, Strategy::Compiled, blinks("LAMBDA_BLINKS", 3000));
        let bubs = blink(source, Strategy::Bubs, blinks("LAMBDA_BUBS_BLINKS", 100));
        println!("cycles for a blink, on and off: {compiled} compiled, {bubs} by bubs");
        assert!(compiled <= 2000, "{compiled} cycles");
    }
}

#[test]
fn blink_images_are_small_and_toggle_the_picos_pin() {
    let driver =
        Driver::new(&CompileArgs { board: Some("pico".into()), ..<_>::default() }).unwrap();
    for source in samples!("blink", "Blink") {
        for strategy in [Strategy::Compiled, Strategy::Bubs] {
            let options = Options { strategy, normalize: false };
            let module = lambda::compile(&source.replace(" 250", " 1"), WordSize::Bits32, options);
            let image = driver.link(module.unwrap()).unwrap();
            let bytes = image.to_blob().unwrap().1.len();
            assert!(strategy == Strategy::Bubs || bytes <= 10 << 10, "{bytes} bytes");
            let mut pico = Pico::new(&(driver.board().formats[0].encode)(&image).unwrap()).unwrap();
            let edges = pico.run(20_000, 25).unwrap();
            assert!(edges.len() >= 6, "{strategy:?}: {edges:?}");
            assert!(edges.windows(2).all(|pair| pair[1] - pair[0] >= 900), "{edges:?}");
        }
    }
}
