//! Bounded reads and atomic writes of single files.

#[cfg(feature = "oci")]
use std::fs;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::encoding;
use crate::Error;

/// How the name of anything half-written starts.
#[cfg(feature = "oci")]
pub(crate) const TEMPORARY: &str = "..celpack-";

/// Reads to the end, unless that takes more than `limit` bytes.
pub(crate) fn read_at_most(reader: impl Read, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        return Err(io::Error::other(too_large(limit)));
    }
    Ok(bytes)
}

/// The first `length` bytes of a stream, or all that it has, and the stream with them put back.
pub(crate) fn peek(mut reader: impl Read, length: usize) -> io::Result<(Vec<u8>, impl Read)> {
    let mut head = Vec::new();
    reader.by_ref().take(length as u64).read_to_end(&mut head)?;
    Ok((head.clone(), io::Cursor::new(head).chain(reader)))
}

pub(crate) fn too_large(limit: u64) -> String {
    match limit {
        0 => "it is not empty".to_owned(),
        _ if limit.is_multiple_of(1 << 20) => {
            format!("it exceeds the limit of {} MiB", limit >> 20)
        }
        _ => format!("it exceeds the limit of {limit} bytes"),
    }
}

/// Reads a regular file of at most `limit` bytes.
pub(crate) fn read(path: &Path, limit: u64) -> Result<Vec<u8>, Error> {
    let bytes = open(path).and_then(|file| read_at_most(file, limit));
    bytes.map_err(failed("read", path))
}

/// As [`read`], for a path that a person has named, which may well be a pipe.
pub(crate) fn read_file_or_pipe(path: &Path, limit: u64) -> Result<Vec<u8>, Error> {
    let bytes = File::open(path).and_then(|file| read_at_most(file, limit));
    bytes.map_err(failed("read", path))
}

/// Reads a text file of at most `limit` bytes, in any encoding that an editor or a shell saves.
pub(crate) fn read_text(path: &Path, limit: u64) -> Result<String, Error> {
    let bytes = read(path, limit)?;
    encoding::decode("", &bytes)
        .map_err(|error| failed("read", path)(io::Error::other(error.message())))
}

/// Opens a regular file. A pipe put in its place would block for ever, and with it every reload.
pub(crate) fn open(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, libc::O_NONBLOCK);
    let file = options.read(true).open(path)?;
    if file.metadata()?.is_file() {
        Ok(file)
    } else {
        Err(io::Error::other("it is not a regular file"))
    }
}

/// Whether a walk should pass over an entry below its root. That covers `.git`, and the `..data`
/// of a mounted volume, whose files are also linked from the top.
pub(crate) fn is_hidden(entry: &walkdir::DirEntry) -> bool {
    entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".")
}

/// Replaces the file at `path` in one step, so that neither a reader nor a crash sees a part of it.
#[cfg(feature = "oci")]
pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let write = || {
        let directory = path.parent().unwrap_or(path);
        fs::create_dir_all(directory)?;
        // Not `tempfile_in`, whose files only their owner can read.
        let mut file = tempfile::Builder::new()
            .prefix(TEMPORARY)
            .make_in(directory, |path| File::create_new(path))?;
        io::Write::write_all(&mut file, bytes)?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        Ok(())
    };
    write().map_err(failed("write", path))
}

/// Clears away what a killed writer left in `directory` at least `age` ago, as far as it can.
#[cfg(feature = "oci")]
pub(crate) fn remove_temporaries(directory: &Path, age: std::time::Duration) {
    for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
        let modified = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        let is_temporary = entry.file_name().to_string_lossy().starts_with(TEMPORARY);
        if is_temporary && modified().unwrap_or_default() >= age {
            let _ = fs::remove_file(entry.path()).or_else(|_| fs::remove_dir_all(entry.path()));
        }
    }
}

/// Names the action and the path in an I/O error.
pub(crate) fn failed(action: &str, path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |error| {
        Error::invalid(format!("cannot {action} {}: {error}", path.display())).with_source(error)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_pipe_is_refused_without_waiting_for_a_writer() {
        let directory = tempfile::tempdir().unwrap();
        let pipe = directory.path().join("pipe");
        let made = std::process::Command::new("mkfifo").arg(&pipe).status();
        assert!(made.unwrap().success());
        assert!(
            read(&pipe, 1)
                .unwrap_err()
                .message()
                .contains("not a regular file")
        );
    }
}
