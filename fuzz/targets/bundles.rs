//! Input: paths and contents, with `|` between them all. The whole is also read as it is, since it
//! may be an archive itself.
#![no_main]

use std::io::{Cursor, Write};
use std::pin::pin;
use std::sync::LazyLock;
use std::task::{Context, Poll, Waker};

use celpack::scan::{Input, Scan};
use celpack::{Catalog, Config};
use celpack_fuzz::{assert_printable, now};
use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::Value;
use zip::write::SimpleFileOptions;

static CATALOG: LazyLock<Catalog> = LazyLock::new(|| Config::builtin().load_blocking().unwrap());

type Files<'i> = [(&'i str, &'i [u8])];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    scan(input.to_vec());

    let mut parts = input.split(|byte| *byte == b'|');
    let mut files = Vec::new();
    while let (Some(path), Some(content)) = (parts.next(), parts.next()) {
        if let Some(path) = str::from_utf8(path).ok().filter(|path| is_plain(path)) {
            files.push((path, content));
        }
    }
    let Some(zip) = zip(&files).filter(|_| !files.is_empty()) else {
        return;
    };
    let tar = tar(&files);
    let report = scan(tar.clone());
    assert_eq!(scan(gzip(&tar)), report);
    assert_eq!(scan(zip), report);

    // Without its two empty blocks and more, it must not pass for a whole one.
    let kept = 512 + input.len() * 37 % (tar.len() - 1024 - 511);
    if let Some(cut) = scan(tar[..kept].to_vec()) {
        assert_ne!(cut["errors"], Value::Array(Vec::new()));
    }
});

/// The report, unless the input is refused.
fn scan(input: Vec<u8>) -> Option<Value> {
    let scan = Scan::new(&CATALOG, now()).at_capture_time();
    let run = pin!(scan.run(vec![Input::bytes("sent", input)], &()));
    let Poll::Ready(result) = run.poll(&mut Context::from_waker(Waker::noop())) else {
        panic!("a scan of files waits for nothing");
    };
    let report = result.inspect_err(assert_printable).ok()?;
    for error in report.errors() {
        assert!(!error.to_string().contains(char::is_control));
    }
    Some(serde_json::to_value(&report).unwrap())
}

/// Whether both writers store the path as it is, and it cannot make a tar start as a zip does.
fn is_plain(path: &str) -> bool {
    !path.contains(|c: char| c.is_control() || c == '\\')
        && path.split('/').all(|part| !matches!(part, "" | "." | ".."))
}

/// No file has a possible time, so that the archive says no more of its zone than a zip does.
fn tar(files: &Files<'_>) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (path, content) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        header.set_mtime(u64::MAX >> 1);
        archive.append_data(&mut header, path, *content).unwrap();
    }
    archive.into_inner().unwrap()
}

/// `None` if a path comes twice.
fn zip(files: &Files<'_>) -> Option<Vec<u8>> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (path, content) in files {
        archive
            .start_file(path, SimpleFileOptions::default())
            .ok()?;
        archive.write_all(content).unwrap();
    }
    Some(archive.finish().unwrap().into_inner())
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}
