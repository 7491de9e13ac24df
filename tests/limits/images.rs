//! OCI layouts, whose reader a registry's images share, and the archives in them.

use std::io::Write;

use celpack::files::Digest;
use flate2::write::GzEncoder;
use serde_json::{Value, json};
use tar::{EntryType, Header};

use crate::configs::config;
use crate::{Bench, MIB, refused};

const LAYER: &str = "application/vnd.oci.image.layer.v1.tar+gzip";

/// The blobs of a layout.
#[derive(Default)]
struct Layout(Vec<Vec<u8>>);

impl Layout {
    fn add(&mut self, media_type: &str, bytes: impl Into<Vec<u8>>) -> Value {
        let bytes = bytes.into();
        let descriptor =
            json!({"mediaType": media_type, "digest": Digest::of(&bytes), "size": bytes.len()});
        self.0.push(bytes);
        descriptor
    }

    fn image(&mut self, layer: Value) -> Value {
        let manifest = json!({"config": self.add("", "{}"), "layers": [layer]});
        self.add("", manifest.to_string())
    }

    fn bench(self, image: &Value, index: Vec<Value>) -> Bench {
        let bench = config(&format!(
            "packs: [{{layout: l, digest: {}}}]",
            image["digest"]
        ));
        let bench = bench.with("l/index.json", json!({"manifests": index}).to_string());
        self.0.iter().fold(bench, |bench, blob| {
            bench.with(&format!("l/blobs/sha256/{}", Digest::of(blob).hex()), blob)
        })
    }
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// A layer whose one entry unpacks to this many mebibytes.
fn layer(kind: EntryType, mebibytes: usize) -> Vec<u8> {
    let mut header = Header::new_gnu();
    header.set_path("pack.sum").unwrap();
    header.set_entry_type(kind);
    header.set_size((mebibytes * MIB) as u64);
    header.set_cksum();
    [
        gzip(header.as_bytes()),
        gzip(&vec![b'a'; MIB]).repeat(mebibytes),
    ]
    .concat()
}

fn of_layer(bytes: Vec<u8>, claimed_size: Option<usize>) -> Bench {
    let mut layout = Layout::default();
    let mut layer = layout.add(LAYER, bytes);
    if let Some(size) = claimed_size {
        layer["size"] = size.into();
    }
    let image = layout.image(layer);
    layout.bench(&image, Vec::new())
}

/// An image with this many referrers, each with `layers` signatures that claim `size` bytes.
fn with_referrers(count: usize, layers: usize, size: usize) -> Bench {
    let mut layout = Layout::default();
    let files = layout.add(LAYER, layer(EntryType::Regular, 0));
    let image = layout.image(files);
    let mut signature = layout.add("application/vnd.dev.sigstore.bundle.v0.3+json", "{}");
    signature["size"] = size.into();
    let referrer = |n| json!({"subject": image, "layers": vec![&signature; layers], "n": n});
    let index = Vec::from_iter((0..count).map(|n| layout.add("", referrer(n).to_string())));
    layout.bench(&image, index)
}

#[test]
fn an_image_past_a_limit_is_refused() {
    refused(
        "verify --config c.yaml",
        2,
        [
            (of_layer(Vec::new(), Some(41 * MIB)), "limit of 40 MiB"),
            (
                of_layer(layer(EntryType::Regular, 1024), None),
                "limit of 4 MiB",
            ),
            (
                of_layer(layer(EntryType::GNULongName, 1024), None),
                "limit of 40 MiB",
            ),
            (
                of_layer(Vec::new(), None).with_huge("l/index.json"),
                "limit of 4 MiB",
            ),
        ],
    );
}

#[test]
fn attachments_past_a_limit_are_refused() {
    refused(
        "verify --config c.yaml",
        3,
        [
            (with_referrers(257, 1, 2), "limit of 256 referrers"),
            (with_referrers(1, 1, MIB + 1), "limit of 1 MiB"),
            (with_referrers(1, 3000, 2), "limit of 32 MiB"),
        ],
    );
}
