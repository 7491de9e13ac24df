//! The one layer of a pack's image.

use std::collections::BTreeSet;
use std::io::{self, Read, Write};

use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;
use tar::{Archive, Entry, EntryType, Header};

use super::manifest::{DOCKER_TAR_GZIP, FLUX_TAR_GZIP, TAR, TAR_GZIP};
use crate::Error;
use crate::supply::files::{Builder, Files, MAX_TOTAL_BYTES, parents};
use crate::supply::source::directory::not_regular;

/// Bytes in a layer, compressed or not: the files, and room for their headers.
pub(super) const MAX_LAYER_BYTES: u64 = MAX_TOTAL_BYTES + (8 << 20);
const GZIP_MAGIC: &[u8] = b"\x1f\x8b";

/// A tar archive that depends on nothing but the paths and bytes of the files.
pub(crate) fn tar(files: &Files) -> io::Result<Vec<u8>> {
    let mut archive = tar::Builder::new(Vec::new());
    let mut append = |kind, mode, path: &str, bytes: &[u8]| {
        let mut header = Header::new_gnu();
        header.set_entry_type(kind);
        header.set_mode(mode);
        header.set_uid(0);
        header.set_gid(0);
        header.set_mtime(0);
        header.set_size(bytes.len() as u64);
        archive.append_data(&mut header, path, bytes)
    };
    let mut directories = BTreeSet::new();
    for (path, bytes) in files.iter() {
        for directory in parents(path).filter(|parent| directories.insert(*parent)) {
            append(EntryType::Directory, 0o755, &format!("{directory}/"), &[])?;
        }
        append(EntryType::Regular, 0o644, path, bytes)?;
    }
    archive.into_inner()
}

pub(super) fn gzip(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes)?;
    encoder.finish()
}

/// Unpacks a layer in memory, refusing whatever a mounted copy could show differently.
pub(crate) fn unpack(media_type: &str, layer: &[u8], origin: &str) -> Result<Files, Error> {
    let tar: Box<dyn Read> = match media_type {
        TAR_GZIP | DOCKER_TAR_GZIP | FLUX_TAR_GZIP => Box::new(MultiGzDecoder::new(layer)),
        // `oras push` gives this type to any file. No pack's first name starts with these bytes.
        TAR if layer.starts_with(GZIP_MAGIC) => Box::new(MultiGzDecoder::new(layer)),
        TAR => Box::new(layer),
        other => {
            return Err(Error::invalid(format!(
                "the layer is `{other:.100}`, and a pack's is a tar archive, plain or gzipped"
            )));
        }
    };
    // The builder bounds the files, and this bounds long names and padding too.
    let mut tar = tar.take(MAX_LAYER_BYTES);
    let files = read_entries(&mut tar);
    if tar.limit() == 0 {
        let limit = MAX_LAYER_BYTES >> 20;
        return Err(Error::invalid(format!(
            "the unpacked layer exceeds the limit of {limit} MiB"
        )));
    }
    files?.finish(origin)
}

fn read_entries(tar: impl Read) -> Result<Builder, Error> {
    let corrupt = |error: io::Error| {
        Error::invalid(format!("the layer is corrupt: {:.200}", error.to_string()))
    };
    let mut builder = Builder::default();
    for entry in Archive::new(tar).entries().map_err(corrupt)? {
        let mut entry = entry.map_err(corrupt)?;
        let name = String::from_utf8(entry.path_bytes().into_owned())
            .map_err(|_| Error::invalid("a name in the layer is not UTF-8"))?;
        let path = name.strip_prefix("./").unwrap_or(&name);
        let kind = entry.header().entry_type();
        // `git archive` writes its commit here.
        if kind == EntryType::XGlobalHeader {
            continue;
        }
        if let Some(fault) = ambiguity(&mut entry).map_err(corrupt)? {
            return Err(Error::invalid(format!(
                "`{path:.255}` {fault}, so a container runtime could unpack other files"
            )));
        }
        match kind {
            EntryType::Regular => builder.add(path, entry)?,
            EntryType::Directory => match path.trim_end_matches('/') {
                "" | "." => {}
                path => builder.add_directory(path)?,
            },
            _ => return Err(not_regular(path, kind.is_symlink() || kind.is_hard_link())),
        }
    }
    Ok(builder)
}

/// What the `tar` crate reads in one way, and Go's `archive/tar` in another.
fn ambiguity(entry: &mut Entry<'_, impl Read>) -> io::Result<Option<&'static str>> {
    let header = entry.header();
    // Go reads the content as further headers.
    if header.entry_type().is_dir() && entry.size() > 0 {
        return Ok(Some("is a directory with content"));
    }
    if !has_one_name(header) {
        return Ok(Some("has a header that is neither ustar's nor GNU's"));
    }
    let mut keys = BTreeSet::new();
    for record in entry.pax_extensions()?.into_iter().flatten() {
        let key = record?.key_bytes();
        if key.starts_with(b"GNU.sparse.") {
            return Ok(Some("is a sparse file"));
        } else if !keys.insert(key) {
            return Ok(Some("repeats a key in its extended header"));
        }
    }
    Ok(None)
}

/// Whether readers agree on the field that ustar puts before the name, and GNU uses for two times.
fn has_one_name(header: &Header) -> bool {
    let is_time = |field: &[u8]| field.iter().all(|byte| matches!(byte, b'0'..=b'7' | 0));
    let bytes = header.as_bytes();
    match header.as_gnu() {
        _ if bytes[345] == 0 => true,
        Some(gnu) => is_time(&gnu.atime) && is_time(&gnu.ctime),
        // This trailer marks star's format, in which the field is shorter.
        None => header.as_ustar().is_some() && !bytes.ends_with(b"tar\0"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One entry, with none of the checks that `tar::Builder` makes.
    fn entry(kind: EntryType, name: &str, bytes: &[u8]) -> Vec<u8> {
        let mut header = Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_entry_type(kind);
        header.set_size(bytes.len() as u64);
        header.set_cksum();
        let mut entry = [header.as_bytes(), bytes].concat();
        entry.resize(entry.len().next_multiple_of(512), 0);
        entry
    }

    fn refusal(media_type: &str, layer: &[u8]) -> String {
        unpack(media_type, layer, "").unwrap_err().to_string()
    }

    #[test]
    fn files_survive_a_round_trip() {
        let long = format!("{0}/{0}/é.yaml", "d".repeat(110));
        let files = Files::new("", [("a", "1"), ("b/c", ""), (&long, "3")]).unwrap();
        let layer = gzip(&tar(&files).unwrap()).unwrap();
        assert_eq!(unpack(TAR_GZIP, &layer, ""), Ok(files));
    }

    #[test]
    fn what_gnu_tar_writes_for_a_dot_is_read() {
        let root = entry(EntryType::Directory, "./", b"");
        let layer = [root, entry(EntryType::Regular, "./a", b"1")].concat();
        assert_eq!(unpack(TAR, &layer, ""), Files::new("", [("a", "1")]));
    }

    #[test]
    fn only_regular_files_inside_the_root_are_unpacked() {
        for (kind, name, fault) in [
            (EntryType::Symlink, "b", "link"),
            (EntryType::Link, "b", "link"),
            (EntryType::Char, "b", "special"),
            (EntryType::Block, "b", "special"),
            (EntryType::Fifo, "b", "special"),
            (EntryType::Regular, "/b", "absolute"),
            (EntryType::Regular, "../b", "`..`"),
            (EntryType::Directory, "b/../../", "`..`"),
            (EntryType::Regular, ".wh.a", "whiteout"),
            (EntryType::Regular, "./a", "twice"),
            (EntryType::Regular, "a/b", "both"),
        ] {
            let layer = [entry(EntryType::Regular, "a", b""), entry(kind, name, b"")].concat();
            assert!(refusal(TAR, &layer).contains(fault), "{name}");
        }
    }

    #[test]
    fn what_go_would_unpack_differently_is_refused() {
        let file = entry(EntryType::Regular, "a", b"");
        let extended = |records: &str| {
            [
                entry(EntryType::XHeader, "x", records.as_bytes()),
                file.clone(),
            ]
            .concat()
        };
        let prefixed = |magic: &[u8], prefix: &[u8], trailer: &[u8]| {
            let mut header = Header::from_byte_slice(&file).clone();
            for (at, bytes) in [(257, magic), (345, prefix), (508, trailer)] {
                header.as_mut_bytes()[at..][..bytes.len()].copy_from_slice(bytes);
            }
            header.set_cksum();
            header.as_bytes().to_vec()
        };
        for (layer, fault) in [
            (entry(EntryType::Directory, "d", &file), "with content"),
            (extended("9 path=b\n9 path=c\n"), "repeats"),
            (extended("21 GNU.sparse.name=b\n"), "sparse"),
            (extended("16 x=\n9 path=b\n\n"), "corrupt"),
            (prefixed(b"ustar\0xx", b"d", b""), "neither"),
            (prefixed(b"ustar  \0", b"d", b""), "neither"),
            (prefixed(b"ustar\x0000", b"d", b"tar\0"), "neither"),
        ] {
            assert!(refusal(TAR, &layer).contains(fault), "{fault}");
        }
        for (layer, path) in [
            (extended("9 path=b\n"), "b"),
            (prefixed(b"ustar\x0000", b"d", b""), "d/a"),
            (prefixed(b"ustar  \0", b"15126000000", b""), "a"),
        ] {
            assert_eq!(unpack(TAR, &layer, ""), Files::new("", [(path, "")]));
        }
    }

    #[test]
    fn a_bomb_is_refused_wherever_it_hides() {
        let mebibyte = gzip(&[b'a'; 1 << 20]).unwrap();
        for (kind, limit) in [
            (EntryType::Regular, "4 MiB"),
            (EntryType::GNULongName, "40 MiB"),
            (EntryType::XGlobalHeader, "40 MiB"),
        ] {
            let mut header = Header::new_gnu();
            header.set_path("a").unwrap();
            header.set_entry_type(kind);
            header.set_size(1 << 30);
            header.set_cksum();
            let layer = [gzip(header.as_bytes()).unwrap(), mebibyte.repeat(1024)].concat();
            assert!(refusal(TAR_GZIP, &layer).contains(limit), "{kind:?}");
        }
    }

    #[test]
    fn a_cut_archive_is_refused() {
        let layer = entry(EntryType::Regular, "a", &[1; 2000]);
        assert!(refusal(TAR, &layer[..1500]).contains("corrupt"));
    }
}
