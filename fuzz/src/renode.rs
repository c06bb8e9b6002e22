//! Running an image for the `esp32` board in Renode, whose ESP32 has multiply-high and all 64
//! registers, but no FPU.

use crate::oracle::Finding;
use crate::testbed::{Captured, Stopped};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, io, thread};
use tamarack::output::Image;

/// The memories, and UART0 at both its addresses.
const PLATFORM: &str = r#"
cpu: CPU.Xtensa @ sysbus
    cpuType: "esp32"
    frequency: 40000000
iram: Memory.MappedMemory @ sysbus 0x40080000
    size: 0x20000
dram: Memory.MappedMemory @ sysbus 0x3ffb0000
    size: 0x50000
uart: UART.ESP32_UART @ { sysbus <0x3ff40000, +0x100>; sysbus <0x60000000, +0x100> }
"#;

const TIME_LIMIT: Duration = Duration::from_secs(300);

/// Renode's number for `a2`, which holds a first argument.
const A2: u32 = 91;

/// Runs an image until it calls `tamarack_exit`. Its output is all that UART0 sent.
pub fn run(image: &Image) -> Result<Captured, Finding> {
    let elf = image.to_elf().map_err(|error| error.to_string())?;
    let exit = image.symbol("tamarack_exit").ok_or("the image never exits")?.address;
    launch(&elf, exit).map_err(|error| format!("cannot run renode: {error}"))
}

fn launch(elf: &[u8], exit: u64) -> io::Result<Captured> {
    let folder = tempfile::tempdir()?;
    let path = |name| folder.path().join(name);
    let on_exit = format!(
        "import System; System.IO.File.WriteAllText('{}', str(self.GetRegister({A2}).RawValue))",
        path("status").display()
    );
    let script = format!(
        "mach create
         machine LoadPlatformDescription $ORIGIN/esp32.repl
         uart CreateFileBackend $ORIGIN/uart true
         sysbus LoadELF $ORIGIN/program
         cpu AddHook {exit:#x} \"{on_exit}\"
         emulation RunFor \"20\"
         quit\n"
    );
    fs::write(path("program"), elf)?;
    fs::write(path("esp32.repl"), PLATFORM)?;
    fs::write(path("run.resc"), script)?;
    let log = fs::File::create(path("log"))?;
    let mut command = Command::new("renode");
    command.args(["--console", "--disable-gui", "--plain"]).arg(path("run.resc"));
    let mut renode = command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log).spawn()?;
    // Renode cannot quit from a hook, so it is stopped from here.
    let (start, mut status) = (Instant::now(), None);
    while status.is_none() && start.elapsed() < TIME_LIMIT && renode.try_wait()?.is_none() {
        thread::sleep(Duration::from_millis(50));
        status = fs::read_to_string(path("status")).ok().and_then(|it| it.parse::<u32>().ok());
    }
    renode.kill().and_then(|()| renode.wait())?;
    let status = status.map(|status| status as u8).ok_or(Stopped::TimedOut);
    let errors = fs::read(path("log"))?;
    let missing = |_| io::Error::other(String::from_utf8_lossy(&errors));
    Ok(Captured { output: fs::read(path("uart")).map_err(missing)?, errors, status })
}
