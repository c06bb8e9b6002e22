//! Images for the Raspberry Pi Pico, on a model of the whole RP2040.

use tamarack::ir::WordSize;
use tamarack::ir::text::Parser;
use tamarack::output::Image;
use tamarack_armv6m_emulator::pico::{self, Pico};
use tamarack_cli::{CompileArgs, Driver};

fn build(source: &str) -> (Image, Vec<u8>) {
    let driver =
        Driver::new(&CompileArgs { board: Some("pico".into()), ..<_>::default() }).unwrap();
    let mut parser = Parser::new(WordSize::Bits32);
    parser.source("runtime", tamarack::runtime::DECLARATIONS).source("test.cmm", source);
    let image = driver.link(parser.parse().unwrap()).unwrap();
    let uf2 = (driver.board().formats[0].encode)(&image).unwrap();
    (image, uf2)
}

const EMPTY: &str = "func tamarack_main() -> word { return 0 }";

#[test]
fn the_uf2_file_holds_the_flash_and_boot2_has_its_checksum() {
    let (image, uf2) = build(EMPTY);
    let flash = pico::flash_of(&uf2).unwrap();
    assert!(flash.starts_with(&image.to_blob().unwrap().1));
    let checksum = crc::Crc::<u32>::new(&crc::CRC_32_MPEG_2).checksum(&flash[..252]);
    assert_eq!(flash[252..256], checksum.to_le_bytes());
}

/// The model runs as well without these, so only the registers can show them.
#[test]
fn start_up_sets_the_timer_tick_the_clock_and_the_pin_functions() {
    let mut pico = Pico::new(&build(EMPTY).1).unwrap();
    pico.run(1000, 25).unwrap();
    assert_eq!(pico.register(0x4005_802c) & 0x3ff, 0x20c);
    assert_eq!(pico.register(0x4001_4004), 2);
    assert_eq!(pico.system_clock_hz(), 125_000_000);
}

#[test]
fn data_is_copied_constants_stay_in_flash_and_sleep_keeps_time() {
    let (image, uf2) = build(
        r#"data text { bytes "in RAM\n" }
           readonly data constant { bytes "in flash\n" }
           func tamarack_main() -> word {
               tamarack_write(1, text, 7)
               tamarack_write(2, constant, 9)
               tamarack_gpio_direction(7, 1)
               loop {
                   tamarack_gpio_write(7, !tamarack_gpio_read(7))
                   tamarack_sleep_us(0)
                   tamarack_sleep_us(1)
                   tamarack_sleep_us(10_000)
               }
           }"#,
    );
    let region = |name| image.symbol(name).unwrap().address >> 28;
    assert_eq!((region("constant"), region("text")), (1, 2));
    let mut pico = Pico::new(&uf2).unwrap();
    let edges = pico.run(55_000, 7).unwrap();
    assert_eq!(pico.uart(), b"in RAM\r\nin flash\r\n");
    assert_eq!(pico.register(0x4001_4004 + 8 * 7), 5);
    assert_eq!(edges.len(), 6);
    assert!(
        edges.windows(2).all(|pair| (9_900..10_200).contains(&(pair[1] - pair[0]))),
        "{edges:?}"
    );
}
