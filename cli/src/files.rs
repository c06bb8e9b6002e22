//! Reading sources and writing outputs.

use crate::{Diagnostic, Error};
use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use tamarack::ir::limits::SOURCE_BYTES;

/// The path that stands for standard input or output.
pub(crate) const STANDARD: &str = "-";

/// Reads a file of at most 1 GiB, or standard input for `-`.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>, Error> {
    let read = || {
        let too_large = || io::Error::other("it is larger than 1 GiB");
        let limit = SOURCE_BYTES as u64;
        let input: Box<dyn Read> = if path == Path::new(STANDARD) {
            Box::new(io::stdin())
        } else if fs::metadata(path)?.len() > limit {
            return Err(too_large());
        } else {
            Box::new(File::open(path)?)
        };
        let mut bytes = Vec::new();
        let size = input.take(limit + 1).read_to_end(&mut bytes)?;
        if size as u64 > limit { Err(too_large()) } else { Ok(bytes) }
    };
    read().map_err(|cause| Error::File { action: "read", path: path.into(), cause })
}

/// Like [`read_bytes`], for a file that must be UTF-8.
pub fn read_source(path: &Path) -> Result<String, Error> {
    String::from_utf8(read_bytes(path)?).map_err(|error| {
        let at = error.utf8_error().valid_up_to();
        let source = String::from_utf8_lossy(error.as_bytes());
        Diagnostic::error(path.display(), &source, at..at, "the file is not UTF-8").into()
    })
}

/// Writes a file whole or not at all. Standard output (`-`), devices and pipes are written directly.
pub fn write_output(path: &Path, bytes: &[u8], executable: bool) -> Result<(), Error> {
    let write = || {
        if path == Path::new(STANDARD) {
            return io::stdout().write_all(bytes).and_then(|()| io::stdout().flush());
        }
        if fs::metadata(path).is_ok_and(|existing| !existing.is_file()) {
            return fs::write(path, bytes);
        }
        // A symbolic link stays, and what it points at is replaced.
        let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let mode = Permissions::from_mode(if executable { 0o777 } else { 0o666 });
        let directory = path.parent().unwrap_or(&path);
        fs::metadata(directory)?;
        let mut file = tempfile::Builder::new().permissions(mode).tempfile_in(directory)?;
        file.write_all(bytes)?;
        file.persist(&path)?;
        Ok(())
    };
    match write() {
        // A reader such as `head` has seen all that it wants.
        Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.map_err(|cause| Error::File { action: "write", path: path.into(), cause }),
    }
}

/// Fails if writing `output` would replace one of `sources`.
pub fn refuse_overwriting(sources: &[impl AsRef<Path>], output: &Path) -> Result<(), Error> {
    if sources.iter().any(|source| same_file(source.as_ref(), output)) {
        return Err(Error::Refused(format!("the output would overwrite {}", output.display())));
    }
    Ok(())
}

/// Whether two paths lead to one existing regular file.
fn same_file(a: &Path, b: &Path) -> bool {
    a.is_file() && fs::canonicalize(a).is_ok_and(|a| fs::canonicalize(b).is_ok_and(|b| a == b))
}
