//! Running a program: in this process, or in an emulator.
#![allow(unsafe_code)]

use crate::Error;
use crate::program::MAIN;
use std::ffi::{CString, OsString, c_char, c_int};
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::{CommandExt, parent_id};
use std::process::Command;
use tamarack::output::{Emulator, Jit, LinkError};

/// Calls the `main` that has been loaded, as a new process would.
pub(crate) fn call_main(jit: Jit, arguments: &[OsString]) -> Result<u8, Error> {
    let arguments = arguments.iter().map(|argument| CString::new(argument.as_bytes()));
    let arguments = arguments.collect::<Result<Vec<_>, _>>();
    let arguments = arguments.map_err(|_| Error::Refused("an argument has a NUL in it".into()))?;
    let count = arguments.len() as c_int;
    // The C library may keep pointers to the program's code and arguments until the process ends.
    let jit = Box::leak(Box::new(jit));
    let pointers = arguments.into_iter().map(CString::into_raw).chain([std::ptr::null_mut()]);
    let argv = pointers.collect::<Vec<_>>().leak();
    // SAFETY: the driver has checked the signature of `main`, and the code is never freed. What
    // the program does is its author's affair, as with any executable. Rust ignores `SIGPIPE`,
    // and a program expects the default.
    unsafe {
        let main: extern "C" fn(c_int, *mut *mut c_char) -> c_int =
            jit.function(MAIN).ok_or_else(|| LinkError::MissingRoot(MAIN.into()))?;
        libc::signal(libc::SIGPIPE, libc::SIG_DFL);
        Ok(main(count, argv.as_mut_ptr()) as u8)
    }
}

/// Runs an ELF executable in an emulator, which is killed if this process is.
pub(crate) fn emulate(emulator: &Emulator, executable: &[u8]) -> Result<u8, Error> {
    let Emulator { program, package, arguments } = emulator;
    let run = || {
        // The file has no name, so nothing is left behind however this process ends.
        let mut file = tempfile::tempfile().map_err(io::Error::other)?;
        file.write_all(executable)?;
        let (parent, fd) = (std::process::id(), file.as_raw_fd());
        let path = format!("/dev/fd/{fd}");
        let mut command = Command::new(program);
        command.args(arguments.iter().map(|it| it.replace(Emulator::EXECUTABLE, &path)));
        // SAFETY: the closure only makes system calls, which are allowed between fork and exec.
        unsafe {
            command.pre_exec(move || {
                let ready = libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) == 0
                    && libc::fcntl(fd, libc::F_SETFD, 0) == 0
                    && parent_id() == parent;
                if ready { Ok(()) } else { Err(io::Error::last_os_error()) }
            });
        }
        command.status()
    };
    match run() {
        Ok(status) => match status.code() {
            Some(code) => Ok(code as u8),
            None => Err(Error::Refused(format!("{program} ended with {status}"))),
        },
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
            Err(Error::NoEmulator { program, package })
        }
        Err(cause) => Err(Error::File { action: "run", path: program.into(), cause }),
    }
}
