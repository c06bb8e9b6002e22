//! Relocatable objects, judged by GNU ld, lld and readelf.

use super::*;
use std::fs::write;
use tamarack::output::Linker;

const LINKERS: [&str; 2] = ["bfd", "lld"];
const STRICT: &str = "-Wl,--fatal-warnings,-z,text,--gc-sections,-z,start-stop-gc";

fn library() -> Object {
    object([
        constant("unused", 1),
        local(constant("odd \"name\".1", 42)),
        pointer("slot", "odd \"name\".1"),
        jump_through("answer", "slot"),
        jump("length", "strlen"),
        address_of("environment", "environ"),
        variable("rel.ro", 6),
        counter("count", "rel.ro"),
        local(zeros("blank", 1 << 20)),
        counter("count_from_zero", "blank"),
        jump("again", "answer"),
        section_size("table_size", "table"),
        section_size("empty_size", "empty"),
        entry(4),
        entry(0),
        entry(3),
    ])
}

const DRIVER: &str = r#"
#include <stdio.h>
extern char **environ;
int answer(void), again(void);
long length(const char *), count(void), count_from_zero(void), table_size(void), empty_size(void);
char ***environment(void);
int main(void) {
    printf("%d %d %ld %d %ld %ld %ld %ld", answer(), again(), length("abc"),
           environment() == &environ, count(), count_from_zero(), table_size(), empty_size());
}
"#;

#[test]
fn links_into_executables_and_libraries() {
    let dir = tempfile::tempdir().unwrap();
    let dir = dir.path();
    let bytes = library().to_elf().unwrap();
    assert!(bytes.len() < 8192, "zeros take no room");
    write(dir.join("lib.o"), bytes).unwrap();
    write(dir.join("main.c"), DRIVER).unwrap();
    quietly(dir, "cc -c -fPIE main.c");
    quietly(dir, "readelf -aW lib.o");
    for linker in LINKERS {
        // An executable drops `unused` and its entry; a library must export it.
        quietly(dir, &format!("cc -fuse-ld={linker} {STRICT} -pie main.o lib.o -o pie"));
        assert_eq!(quietly(dir, "./pie"), "42 42 3 1 7 1 8 0", "{linker}");
        let stack = quietly(dir, "readelf -lW pie");
        assert!(stack.lines().any(|line| line.contains("GNU_STACK") && line.contains("RW ")));

        quietly(dir, &format!("cc -fuse-ld={linker} {STRICT} -shared lib.o -o lib.so"));
        quietly(dir, &format!("cc -fuse-ld={linker} {STRICT} main.o ./lib.so -o dynamic"));
        assert_eq!(quietly(dir, "./dynamic"), "42 42 3 1 7 1 12 0", "{linker}");
    }
}

#[test]
fn c_never_gets_a_private_copy_of_a_variable() {
    let dir = tempfile::tempdir().unwrap();
    let dir = dir.path();
    write(dir.join("lib.o"), object([counter("count", "n"), variable("n", 6)]).to_elf().unwrap())
        .unwrap();
    let main = "extern long n; long count(void); int main(void) { count(); return n; }";
    write(dir.join("main.c"), main).unwrap();
    for linker in LINKERS {
        quietly(dir, &format!("cc -fuse-ld={linker} -shared lib.o -o lib.so"));
        let copying = run(dir, &format!("cc -fuse-ld={linker} -fno-PIE -no-pie main.c ./lib.so"));
        assert!(!copying.status.success(), "{linker}");
        quietly(dir, &format!("cc -fuse-ld={linker} -fPIC main.c ./lib.so"));
        assert_eq!(run(dir, "./a.out").status.code(), Some(7));
    }
}

#[test]
fn several_objects_become_one() {
    let first =
        object([jump("main", "own"), local(jump("own", "other")), jump("unused", "nowhere")]);
    let second = object([jump("other", "own"), local(constant("own", 9))]);
    let linker = Linker::new([&first, &second]).keep("main");
    assert_eq!(linker.imports().unwrap(), []);
    let dir = tempfile::tempdir().unwrap();
    write(dir.path().join("a.o"), linker.relocatable().unwrap()).unwrap();
    quietly(dir.path(), "cc a.o");
    assert_eq!(run(dir.path(), "./a.out").status.code(), Some(9));
}

#[test]
fn has_more_sections_than_sixteen_bits_can_count() {
    const COUNT: u32 = 66_000;
    let mut atoms: Vec<_> = (0..COUNT).map(|n| constant(&format!("f{n}"), n % 251)).collect();
    atoms.push(jump("main", &format!("f{}", COUNT - 1)));
    atoms.push(entry(COUNT as usize));
    let dir = tempfile::tempdir().unwrap();
    write(dir.path().join("a.o"), object(atoms).to_elf().unwrap()).unwrap();
    for linker in LINKERS {
        quietly(dir.path(), &format!("cc -fuse-ld={linker} {STRICT} a.o"));
        assert_eq!(run(dir.path(), "./a.out").status.code(), Some((COUNT as i32 - 1) % 251));
    }
}
