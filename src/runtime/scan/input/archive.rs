//! Reads gzip, tar and zip as they stream by. Nothing is written to disk, so a name is only a name.

use std::cell::Cell;
use std::io::{self, Cursor, Read, Seek};
use std::rc::Rc;

use flate2::read::MultiGzDecoder;
use jiff::Timestamp;
use zip::ZipArchive;

use super::cannot_read;
use super::document::Aside;
use super::layout::{Capture, Role, SEPARATORS};
use super::open::{Opener, Stream};
use crate::Error;
use crate::base::disk::{peek, read_at_most};

/// All that one input may decompress to.
const MAX_UNPACKED_BYTES: u64 = if cfg!(test) || cfg!(fuzzing) {
    8 << 20
} else {
    32 << 30
};
const MAX_ENTRIES: usize = 1_000_000;
const MAX_NAME_BYTES: usize = 4096;
/// What may stand before a tar's entry. The `tar` crate holds it in memory, whatever its size.
const MAX_HEADER_BYTES: u64 = 1 << 20;
/// A zip has its index last, so one that comes through a pipe is held in memory.
const MAX_PIPED_ZIP_BYTES: u64 = 256 << 20;

const GZIP: &[u8] = b"\x1f\x8b";
const ZIP: &[u8] = b"PK\x03\x04";
const TAR: &[u8] = b"ustar";
const TAR_MARK_AT: usize = 257;

pub(super) fn is_zip_file(mut file: &std::fs::File) -> io::Result<bool> {
    if !file.metadata()?.is_file() {
        return Ok(false);
    }
    let start = file.stream_position()?;
    let (head, _) = peek(file, ZIP.len())?;
    file.seek(io::SeekFrom::Start(start))?;
    Ok(head == ZIP)
}

impl Opener<'_> {
    /// Reads `stream` if it is an archive. Otherwise gives it back, decompressed.
    pub(super) fn unless_archive<'r>(
        &mut self,
        name: &str,
        stream: Stream<'r>,
    ) -> Result<Option<Stream<'r>>, Error> {
        let unreadable = |cause| cannot_read(name, &cause);
        let stream = self.gunzipped(stream).map_err(unreadable)?;
        let (head, stream) = peek(stream, TAR_MARK_AT + TAR.len() + 1).map_err(|cause| {
            Error::invalid(format!("{name}: the compressed data is damaged: {cause}"))
        })?;
        if head.starts_with(ZIP) {
            let zip = read_at_most(stream, MAX_PIPED_ZIP_BYTES)
                .map_err(|cause| unreadable(cause).with_hint("save the zip, and name the file"))?;
            self.zip(name, Cursor::new(zip))?;
        } else if head.contains(&0)
            && head
                .get(TAR_MARK_AT..)
                .is_some_and(|it| it.starts_with(TAR))
        {
            self.aside(Aside::Tree);
            if let Err(cause) = self.tar(name, Box::new(stream)) {
                // The cause may quote a header.
                let message = format!("cannot read all of {name}: {:.200}", cause.to_string());
                self.fail(name, Error::invalid(message));
            }
        } else {
            return Ok(Some(Box::new(stream)));
        }
        Ok(None)
    }

    pub(super) fn gunzipped<'r>(&self, stream: Stream<'r>) -> io::Result<Stream<'r>> {
        let (head, stream) = peek(stream, GZIP.len())?;
        if head != GZIP {
            return Ok(Box::new(stream));
        }
        Ok(Box::new(self.unpacked.over(MultiGzDecoder::new(stream))))
    }

    fn tar(&mut self, name: &str, stream: Stream<'_>) -> io::Result<()> {
        let next = Allowance::new(MAX_HEADER_BYTES, "a header is larger than 1 MiB");
        let mut archive = tar::Archive::new(next.over(stream));
        for (count, entry) in archive.entries()?.enumerate() {
            let entry = entry?;
            check_count(count + 1)?;
            let header = entry.header();
            let stored = match header.entry_type() {
                tar::EntryType::GNUSparse => header.entry_size()?,
                _ => entry.size(),
            };
            next.left.set(stored.saturating_add(MAX_HEADER_BYTES));

            let written = header.mtime().ok().and_then(|it| i64::try_from(it).ok());
            let written = written.and_then(|seconds| Timestamp::from_second(seconds).ok());
            if !header.entry_type().is_dir()
                && !header.entry_type().is_symlink()
                && !header.entry_type().is_hard_link()
                && let Some((name, role)) = wanted(name, &entry.path_bytes())?
            {
                self.captured(Capture::in_path(&name, written));
                // A sparse file is mostly zeros that the archive does not hold.
                self.entry(&name, role, Ok(entry.take(stored)));
            }
        }

        // A tar ends in two empty blocks, of which one has been read. Gzip's checksum follows.
        next.left.set(u64::MAX);
        match io::copy(
            &mut archive.into_inner().take(MAX_HEADER_BYTES),
            &mut io::sink(),
        )? {
            0 => Err(io::Error::other("the archive is cut short")),
            _ => Ok(()),
        }
    }

    pub(super) fn zip(&mut self, name: &str, file: impl Read + Seek) -> Result<(), Error> {
        let unreadable = |cause: io::Error| cannot_read(name, &cause);
        let mut archive = ZipArchive::new(file).map_err(|cause| unreadable(cause.into()))?;
        check_count(archive.len()).map_err(unreadable)?;
        let paths: Vec<_> = archive.file_names_raw().map(<[u8]>::to_vec).collect();
        self.aside(Aside::Tree);
        for (index, path) in paths.iter().enumerate() {
            let Some((name, role)) = wanted(name, path).map_err(unreadable)? else {
                continue;
            };
            self.unpacked.check().map_err(unreadable)?;
            let entry = archive.by_index(index).map_err(io::Error::other);
            if entry.as_ref().is_ok_and(|entry| !entry.is_file()) {
                continue;
            }
            self.captured(Capture::in_path(&name, None));
            self.entry(&name, role, entry.map(|entry| self.unpacked.over(entry)));
        }
        Ok(())
    }
}

/// What errors call the entry at `path`, and what it is for. Hidden ones are passed over, as in a
/// directory, and with them the `._NAME` that macOS adds for each file.
fn wanted(archive: &str, path: &[u8]) -> io::Result<Option<(String, Role)>> {
    if path.len() > MAX_NAME_BYTES {
        let message = format!("a name is longer than {MAX_NAME_BYTES} bytes");
        return Err(io::Error::other(message));
    }
    let path = String::from_utf8_lossy(path);
    let is_hidden = |part: &str| part.starts_with('.') && !matches!(part, "." | "..");
    if path.split(SEPARATORS).any(is_hidden) {
        return Ok(None);
    }
    let name = format!("{archive}/{}", path.trim_start_matches("./"));
    Ok(Role::of(&name).map(|role| (name, role)))
}

fn check_count(entries: usize) -> io::Result<()> {
    if entries > MAX_ENTRIES {
        let message = format!("it has more than {MAX_ENTRIES} entries");
        return Err(io::Error::other(message));
    }
    Ok(())
}

/// How many more bytes some readers may give between them. Unlike `Take`, it then fails.
#[derive(Clone)]
pub(super) struct Allowance {
    left: Rc<Cell<u64>>,
    refusal: &'static str,
}

impl Allowance {
    pub(super) fn of_input() -> Self {
        Self::new(MAX_UNPACKED_BYTES, "the input unpacks to more than 32 GiB")
    }

    fn new(bytes: u64, refusal: &'static str) -> Self {
        let left = Rc::new(Cell::new(bytes));
        Self { left, refusal }
    }

    fn over<R>(&self, reader: R) -> Metered<R> {
        Metered(reader, self.clone())
    }

    fn check(&self) -> io::Result<()> {
        match self.left.get() {
            0 => Err(io::Error::other(self.refusal)),
            _ => Ok(()),
        }
    }
}

struct Metered<R>(R, Allowance);

impl<R: Read> Read for Metered<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self(reader, allowance) = self;
        allowance.check()?;
        let length = reader.read(buffer)?;
        (allowance.left).update(|left| left.saturating_sub(length as u64));
        Ok(length)
    }
}
