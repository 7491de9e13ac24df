//! Input: a gzipped layer, or the entries of one, with `|` between them. An entry is
//! `TYPE;NAME;CONTENT;SIZE;MAGIC;PREFIX;TRAILER`, of which any part may be empty. The checksums of
//! tar and gzip are added here.
#![no_main]

use std::collections::BTreeMap;
use std::io::Write;

use celpack::fuzzing::{self, Listing};
use celpack_fuzz::{assert_printable, parts};
use flate2::Compression;
use flate2::write::GzEncoder;

const TAR: &str = "application/vnd.oci.image.layer.v1.tar";
const TAR_GZIP: &str = "application/vnd.oci.image.layer.v1.tar+gzip";

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if input.starts_with(b"\x1f\x8b") {
        return drop(unpack(TAR_GZIP, input));
    }
    let entries = input.split(|byte| *byte == b'|');
    let layer = Vec::from_iter(entries.map(entry)).concat();
    let Some(files) = unpack(TAR, &layer) else {
        return;
    };
    if let Some(mounted) = as_go_reads(&layer) {
        assert_eq!(files, mounted, "a mounted copy would differ");
    }

    let (head, tail) = layer.split_at(input.len() % layer.len());
    let members = [gzip(head), gzip(tail)].concat();
    assert_eq!(unpack(TAR_GZIP, &members).as_ref(), Some(&files));

    let ours = fuzzing::tar(&files).unwrap();
    assert_eq!(unpack(TAR, &ours).as_ref(), Some(&files));
    assert_eq!(as_go_reads(&ours), Some(files));
});

fn unpack(media_type: &str, layer: &[u8]) -> Option<Listing> {
    let files = fuzzing::unpack(media_type, layer);
    let files = files.inspect_err(assert_printable).ok()?;
    for (path, _) in &files {
        let stays_inside = path.split('/').all(|part| !["", ".", ".."].contains(&part));
        assert!(
            stays_inside && !path.contains(['\\', '\n', '\0']),
            "{path:?}"
        );
    }
    Some(files)
}

fn entry(spec: &[u8]) -> Vec<u8> {
    let [kind, name, content, size, magic, prefix, trailer] = parts(spec, b';');
    // A record of an extended header starts with its own length.
    let record = |line: &[u8]| match line.strip_prefix(b"* ") {
        Some(rest) => [format!("{:03} ", rest.len() + 4).as_bytes(), rest].concat(),
        None => line.to_vec(),
    };
    let lines = content.split_inclusive(|byte| *byte == b'\n');
    let content = Vec::from_iter(lines.map(record)).concat();

    let mut block = vec![0; 512];
    let true_size = format!("{:o}", content.len());
    for (field, given, default) in [
        (0..100, name, &b""[..]),
        (124..136, size, true_size.as_bytes()),
        (148..156, b"", b"        "),
        (156..157, kind, b"0"),
        (257..265, magic, b"ustar\x0000"),
        (345..500, prefix, b""),
        (508..512, trailer, b""),
    ] {
        let bytes = if given.is_empty() { default } else { given };
        (block[field].iter_mut().zip(bytes)).for_each(|(to, from)| *to = *from);
    }
    let checksum: u32 = block.iter().copied().map(u32::from).sum();
    block[148..155].copy_from_slice(format!("{checksum:06o}\0").as_bytes());
    block.extend(content);
    block.resize(block.len().next_multiple_of(512), 0);
    block
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// The files that a container runtime would show, by the rules of Go's `archive/tar`. `None` if it
/// would refuse the layer.
fn as_go_reads(mut rest: &[u8]) -> Option<Listing> {
    let mut files = BTreeMap::new();
    let (mut records, mut long_name) = (BTreeMap::new(), &b""[..]);
    while let Some(header) = rest.get(..512).filter(|block| *block != [0; 512]) {
        let blanked = [&header[..148], b"        ", &header[156..]].concat();
        let checksum: usize = blanked.into_iter().map(usize::from).sum();
        number(&header[148..156]).filter(|stated| *stated == checksum)?;

        let record = |key: &str| records.get(key.as_bytes()).copied();
        let record = |key| record(key).filter(|value: &&[u8]| !value.is_empty());
        let size = match (header[156], record("size")) {
            (b'1'..=b'6', _) => 0,
            (b'x' | b'g' | b'L' | b'K', _) | (_, None) => number(&header[124..136])?,
            (_, Some(size)) => str::from_utf8(size).ok()?.parse().ok()?,
        };
        let content = rest[512..].get(..size)?;
        rest = rest.get(512 + size.next_multiple_of(512)..)?;

        match header[156] {
            b'x' => records = pax_records(content)?,
            b'L' => long_name = until_nul(content),
            b'K' => {}
            kind => {
                let given = Some(long_name).filter(|name| !name.is_empty());
                let given = given.or(record("path")).map(<[u8]>::to_vec);
                let name = given.unwrap_or_else(|| name_in(header));
                let name = String::from_utf8_lossy(name.strip_prefix(b"./").unwrap_or(&name));
                let is_sparse = records.keys().any(|key| key.starts_with(b"GNU.sparse."));
                match kind {
                    b'g' | b'5' => None,
                    b'0' | 0 if !is_sparse => files.insert(name.into(), content.to_vec()),
                    _ => files.insert(name.into(), b"no plain file".to_vec()),
                };
                (records, long_name) = (BTreeMap::new(), b"");
            }
        }
    }
    Some(files.into_iter().collect())
}

fn name_in(header: &[u8]) -> Vec<u8> {
    let is_time = |field: &[u8]| field[0] == 0 || number(field).is_some();
    let prefix = match &header[257..265] {
        [b'u', b's', b't', b'a', b'r', 0, ..] if header.ends_with(b"tar\0") => &header[345..476],
        [b'u', b's', b't', b'a', b'r', 0, ..] => &header[345..500],
        // Go before 1.8 wrote a prefix where GNU has two times.
        b"ustar  \0" if !header[345..369].chunks(12).all(is_time) => &header[345..500],
        _ => &[],
    };
    match until_nul(prefix) {
        [] => until_nul(&header[..100]).to_vec(),
        prefix => [prefix, b"/", until_nul(&header[..100])].concat(),
    }
}

fn pax_records(mut rest: &[u8]) -> Option<BTreeMap<&[u8], &[u8]>> {
    let mut records = BTreeMap::new();
    while !rest.is_empty() {
        let [length, _] = parts(rest, b' ');
        let record;
        (record, rest) = rest.split_at_checked(str::from_utf8(length).ok()?.parse().ok()?)?;
        let record = record.get(length.len() + 1..)?.strip_suffix(b"\n")?;
        let equals = record.iter().position(|byte| *byte == b'=')?;
        records.insert(&record[..equals], &record[equals + 1..]);
    }
    Some(records)
}

fn number(field: &[u8]) -> Option<usize> {
    if let [first @ 0x80..0xc0, rest @ ..] = field {
        let append = |sum: usize, byte: &u8| Some(sum.checked_mul(256)? + usize::from(*byte));
        return rest.iter().try_fold(usize::from(first & 0x7f), append);
    }
    let is_digit = |byte: &u8| !b" \0".contains(byte);
    let (Some(start), Some(end)) = (
        field.iter().position(is_digit),
        field.iter().rposition(is_digit),
    ) else {
        return Some(0);
    };
    let digits = str::from_utf8(until_nul(&field[start..=end])).ok()?;
    usize::from_str_radix(digits, 8).ok()
}

fn until_nul(bytes: &[u8]) -> &[u8] {
    parts::<2>(bytes, 0)[0]
}
