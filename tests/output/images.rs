//! Static executables, described memory and link errors.

use super::*;
use std::os::unix::fs::PermissionsExt;
use tamarack::output::{Contents, Image, Layout, LinkError, Linker, Region};

fn executable(atoms: impl Into<Vec<Atom>>) -> Result<Image, LinkError> {
    let board = machine().boards().remove(0);
    let system = object([board.atoms, machine().system_atoms()].concat());
    Linker::new([&object(atoms), &system]).link(&board.layout, board.entry)
}

fn status(image: &Image, arguments: &str) -> Option<i32> {
    let dir = tempfile::tempdir().unwrap();
    // A copy made by another process is never open in a child that another test has forked.
    std::fs::write(dir.path().join("bytes"), image.to_elf().unwrap()).unwrap();
    quietly(dir.path(), "cp bytes a.out");
    std::fs::set_permissions(dir.path().join("a.out"), PermissionsExt::from_mode(0o755)).unwrap();
    assert!(quietly(dir.path(), "readelf -aW a.out").contains(" main\n"));
    run(dir.path(), &format!("./a.out{arguments}")).status.code()
}

#[test]
fn executables_run() {
    let argc = code("main", &[0x89, 0xf8, 0xc3]); // mov eax, edi; ret
    assert_eq!(status(&executable([argc]).unwrap(), " a b"), Some(3));
    let data = [variable("first", 20), zeros("second", 10_000)];
    for (name, expected) in [("first", 21), ("second", 1)] {
        let program = [jump_through("main", "slot"), pointer("slot", "f"), counter("f", name)];
        let mut atoms = [&program[..], &data].concat();
        atoms.iter_mut().for_each(|atom| atom.retention = Retention::Always);
        assert_eq!(status(&executable(atoms).unwrap(), ""), Some(expected));
    }
    // mov edi, SYS_exit; mov esi, 77; jmp tamarack_syscall
    let exit = code("main", &[0xbf, 60, 0, 0, 0, 0xbe, 77, 0, 0, 0, 0xe9, 0, 0, 0, 0]);
    let image = executable([exit.referring_to("tamarack_syscall", Call, 11)]).unwrap();
    assert_eq!(status(&image, ""), Some(77));
}

#[test]
fn drops_what_is_unreachable_with_its_tables() {
    let atoms = [section_size("main", "table"), jump("unused", "nowhere"), entry(1), entry(0)];
    let image = executable(atoms).unwrap();
    assert_eq!(image.symbol("unused"), None);
    assert_eq!(status(&image, ""), Some(4));
    assert_eq!(status(&executable([section_size("main", "table")]).unwrap(), ""), Some(0));
}

#[test]
fn sorts_tables_by_owner() {
    let late = Atom { section: Some("late".into()), ..jump("main", "early") };
    let image = executable([late, constant("early", 0), entry(0), entry(1)]).unwrap();
    let table = &image.sections[1];
    let owner = |at: usize| {
        let distance = i32::from_le_bytes(table.bytes[at..at + 4].try_into().unwrap());
        (table.address + at as u64).wrapping_add_signed(distance.into())
    };
    let addresses = ["early", "main"].map(|name| image.symbol(name).unwrap().address);
    assert_eq!([owner(0), owner(4)], addresses);
    assert!(addresses.is_sorted());
}

fn firmware(ram: u64) -> Result<Image, LinkError> {
    use Contents::*;
    let stack = Reserved { name: "stack".into(), size: 256 };
    let heap = Rest { name: "heap".into(), least: 64 };
    let layout = Layout::new([
        Region::new("RAM", 0x2000_0000, ram, [stack, Data, Zeros, heap]),
        Region::new("flash", 0x1000, 4096, [Section("vectors".into()), Code, Constants, DataImage]),
    ]);
    let symbols = "__stop_stack __data_load __data_start __data_end __bss_end __stop_heap a b";
    let mut vectors = Atom::new(AtomKind::ReadOnly, 8, vec![0; 64]);
    vectors.section = Some("vectors".into());
    for (index, symbol) in (0..).zip(symbols.split(' ')) {
        vectors = vectors.referring_to(symbol, Absolute, 8 * index);
    }
    let program = object([constant("reset", 0), variable("a", 0x55), zeros("b", 100), vectors]);
    Linker::new([&program]).link(&layout, "reset")
}

#[test]
fn lays_out_flash_and_ram() {
    let image = firmware(1024).unwrap();
    let (start, blob) = image.to_blob().unwrap();
    let words: Vec<_> = blob.as_chunks().0.iter().map(|word| u64::from_le_bytes(*word)).collect();
    let ram = 0x2000_0000;
    assert_eq!((start, image.entry, words.len()), (0x1000, 0x1040, 10));
    assert_eq!(words[..6], [ram + 256, 0x1048, ram + 256, ram + 264, ram + 368, ram + 1024]);
    assert_eq!(words[9], 0x55);
    let map = image.map().to_string();
    assert!(map.starts_with("flash: 80 of 4096 bytes (2.0%)\nRAM: 432 of 1024 bytes"), "{map}");
    assert!(map.contains(".data (loaded at 0x00001048)\n0x20000100         8    a\n"), "{map}");

    let dir = tempfile::tempdir().unwrap();
    std::fs::write(dir.path().join("a.elf"), image.to_elf().unwrap()).unwrap();
    quietly(dir.path(), "objcopy -O binary a.elf a.bin");
    assert_eq!(std::fs::read(dir.path().join("a.bin")).unwrap(), blob);
}

#[test]
fn says_by_how_much_a_program_does_not_fit() {
    assert!(firmware(432).is_ok());
    let message = firmware(400).err().unwrap().to_string();
    assert_eq!(message, "the program does not fit in RAM by 32 bytes (400 are available)");
}

#[test]
fn reaches_far_symbols_by_detours() {
    let far = 0x7000_0000_0000;
    let layout = Layout { symbols: vec![("far".into(), far)], ..Layout::contiguous(0, 4096) };
    let link = |atom| Linker::new([&object([atom])]).link(&layout, "f").map(|it| it.to_blob());
    for atom in [jump("f", "far"), address_of("f", "far")] {
        assert!(link(atom).unwrap().unwrap().1.ends_with(&far.to_le_bytes()));
    }
    let message = link(counter("f", "far")).unwrap_err().to_string();
    assert_eq!(message, "`f` cannot reach `far` at 0x700000000000 with its Relative32 at 0x3");
}

#[test]
fn names_the_cause_of_each_error() {
    let message = |atoms: &[Atom]| executable(atoms).err().unwrap().to_string();
    let main = || constant("main", 0);
    assert_eq!(message(&[jump("main", "gone")]), "`gone` is not defined, but `main` uses it");
    assert_eq!(message(&[local(main())]), "`main` is not defined, but `_start` uses it");
    assert_eq!(message(&[main(), constant("_start", 0)]), "`_start` is defined twice");
    assert_eq!(
        message(&[main().referring_to("main", Absolute, 1)]),
        "`main` has a relocation past its end"
    );
    assert_eq!(message(&[main(), entry(7)]), "`table` refers to an owner that it does not have");
    let shared = |atom| Atom { section: Some("both".into()), ..atom };
    let mixed = [shared(counter("main", "n")), shared(variable("n", 0))];
    assert_eq!(message(&mixed), "the section \"both\" holds both code and writable data");

    let program = object([main()]);
    let link =
        |layout: Layout| Linker::new([&program]).link(&layout, "main").err().unwrap().to_string();
    let region = |name, start, contents| Region::new(name, start, 32, [contents]);
    let overlapping = [region("a", 0, Contents::Code), region("b", 31, Contents::Data)];
    assert_eq!(link(Layout::new(overlapping)), "the memory layout has a overlapping b");
    assert_eq!(link(Layout::new([])), "the memory layout has no place for Code");
    assert_eq!(
        link(Layout::contiguous(u64::MAX, 9)),
        "the memory layout has memory past the last address"
    );
}
