//! Running a program: in this process, or in an emulator.
#![allow(unsafe_code)]

use crate::Error;
use crate::program::MAIN;
use std::ffi::{CString, OsString, c_char, c_int};
use std::fmt;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::{CommandExt, parent_id};
use std::process::{Command, Stdio};
use std::time::Duration;
use tamarack::output::{Emulator, Jit, LinkError};
use wait_timeout::ChildExt;

/// The most output that is captured. A program that writes more is stopped.
const CAPTURED_BYTES: libc::rlim_t = 1 << 28;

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

/// What a program wrote, and how it ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Captured {
    /// Its standard output.
    pub output: Vec<u8>,
    /// Its standard error.
    pub errors: Vec<u8>,
    /// Its exit status.
    pub status: Result<u8, Stopped>,
}

/// Why a program has no exit status.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stopped {
    /// A signal or a fault ended it, as described.
    #[error("{0}")]
    Crashed(String),
    /// It was killed for taking too long.
    #[error("no end in the time allowed")]
    TimedOut,
}

/// Shows how it ended, and what it said about that.
impl fmt::Display for Captured {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.status {
            Ok(status) => write!(f, "exit status {status}")?,
            Err(stopped) => write!(f, "{stopped}")?,
        }
        String::from_utf8_lossy(&self.errors).lines().try_for_each(|line| write!(f, "; {line}"))
    }
}

/// Runs an ELF executable in an emulator.
pub(crate) fn emulate(emulator: &Emulator, executable: &[u8]) -> Result<u8, Error> {
    let status = launch(Some(emulator), executable, Command::status)?;
    let ended = || Error::Refused(format!("{} ended with {status}", emulator.program));
    status.code().map(|code| code as u8).ok_or_else(ended)
}

/// Runs an ELF executable with no input, in an emulator or by itself.
pub(crate) fn capture(
    emulator: Option<&Emulator>,
    executable: &[u8],
    limit: Duration,
) -> Result<Captured, Error> {
    launch(emulator, executable, |command| {
        let (output, errors) = (nameless_file()?, nameless_file()?);
        command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(errors.try_clone()?);
        // SAFETY: the closure only makes system calls, which are allowed between fork and exec.
        unsafe {
            command.pre_exec(|| {
                let most = |bytes| libc::rlimit { rlim_cur: bytes, rlim_max: bytes };
                libc::setrlimit(libc::RLIMIT_CORE, &most(0));
                libc::setrlimit(libc::RLIMIT_FSIZE, &most(CAPTURED_BYTES));
                Ok(())
            });
        }
        let mut child = command.spawn()?;
        let status = match child.wait_timeout(limit)? {
            Some(end) => end.code().map(|code| code as u8).ok_or(Stopped::Crashed(end.to_string())),
            None => child.kill().and_then(|()| child.wait()).map(|_| Err(Stopped::TimedOut))?,
        };
        let contents = |file: File| std::fs::read(path_of(&file));
        Ok(Captured { output: contents(output)?, errors: contents(errors)?, status })
    })
}

/// A file in memory, so that nothing is left behind however this process ends.
fn nameless_file() -> io::Result<File> {
    // SAFETY: the name ends with a NUL, and nothing else owns a new descriptor.
    unsafe {
        match libc::memfd_create(c"tamarack".as_ptr(), libc::MFD_CLOEXEC) {
            -1 => Err(io::Error::last_os_error()),
            fd => Ok(File::from_raw_fd(fd)),
        }
    }
}

fn path_of(file: &File) -> String {
    format!("/dev/fd/{}", file.as_raw_fd())
}

/// Hands `run` the command for an executable. Its process is killed if this one is.
fn launch<T>(
    emulator: Option<&Emulator>,
    executable: &[u8],
    run: impl FnOnce(&mut Command) -> io::Result<T>,
) -> Result<T, Error> {
    let start = || {
        let mut file = nameless_file()?;
        file.write_all(executable)?;
        let (parent, fd, path) = (std::process::id(), file.as_raw_fd(), path_of(&file));
        let mut command = Command::new(emulator.map_or(&*path, |emulator| emulator.program));
        let arguments = emulator.iter().flat_map(|emulator| &emulator.arguments);
        command.args(arguments.map(|it| it.replace(Emulator::EXECUTABLE, &path)));
        // SAFETY: the closure only makes system calls, which are allowed between fork and exec.
        unsafe {
            command.pre_exec(move || {
                let ready = libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) == 0
                    && libc::fcntl(fd, libc::F_SETFD, 0) == 0
                    && parent_id() == parent;
                if ready { Ok(()) } else { Err(io::Error::last_os_error()) }
            });
        }
        run(&mut command)
    };
    start().map_err(|cause| match emulator {
        Some(&Emulator { program, package, .. }) if cause.kind() == io::ErrorKind::NotFound => {
            Error::NoEmulator { program, package }
        }
        _ => {
            let path = emulator.map_or("the program", |emulator| emulator.program).into();
            Error::File { action: "run", path, cause }
        }
    })
}
