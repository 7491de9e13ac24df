//! Finds an image's signatures among whatever else is attached to it.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, Ordering};

use futures_util::{StreamExt, stream};

use super::manifest::{Descriptor, Manifest, SIMPLE_SIGNING};
use super::{Artifact, Blob, Store};
use crate::supply::files::Digest;
use crate::supply::source::delivery::{Attached, SimpleSigning};
use crate::{Error, ErrorKind};

/// Referrers in one place that are examined.
pub(crate) const MAX_ATTACHMENTS: usize = 256;
/// Bytes in one signature. A keyless bundle takes about 10 KiB.
const MAX_SIGNATURE_BYTES: u64 = 1 << 20;
/// Bytes in all of an image's attachments.
const MAX_ATTACHED_BYTES: u64 = 32 << 20;
/// The least that a fetch is charged, so that the byte limit bounds their number too.
const MIN_CHARGE: u64 = 16 << 10;
const PARALLEL_FETCHES: usize = 8;
/// Lines that an error spends on retelling the search of one place.
const MAX_NOTES: usize = 12;

/// The tags under which cosign attaches things to an image.
pub(crate) struct Tags {
    pub(crate) referrers: String,
    pub(crate) signatures: String,
    pub(crate) attestations: String,
}

impl Tags {
    pub(crate) fn of(image: Digest) -> Self {
        let referrers = format!("sha256-{}", image.hex());
        Self {
            signatures: format!("{referrers}.sig"),
            attestations: format!("{referrers}.att"),
            referrers,
        }
    }
}

/// What a store says is attached to an image.
#[derive(Default)]
pub(crate) struct Listing {
    pub(crate) candidates: Vec<Candidate>,
    pub(crate) notes: Vec<String>,
    pub(crate) attested: bool,
    pub(crate) unfinished: Option<Error>,
}

impl Listing {
    /// Takes the answer of one place in which signatures may be.
    pub(crate) fn record(&mut self, place: &str, answer: Result<Vec<Candidate>, Error>) {
        match answer {
            Ok(found) => {
                let count = found.len();
                self.notes.push(format!("looked in {place}: found {count}"));
                self.candidates.extend(found);
            }
            Err(error) => _ = self.unfinished.get_or_insert(error.context(place)),
        }
    }
}

/// A manifest that may hold signatures.
pub(crate) enum Candidate {
    /// The one under the `.sig` tag.
    Tagged(Blob),
    Referrer(Descriptor),
}

/// A manifest that does hold signatures.
#[derive(Clone, Debug)]
pub(super) struct Attachment {
    pub(super) artifact: Artifact,
    pub(super) tag: Option<String>,
}

/// What one place gave.
#[derive(Clone, Default)]
pub(crate) struct Found {
    pub(crate) signatures: Vec<Attached>,
    pub(super) attachments: Vec<Attachment>,
    pub(super) notes: Vec<String>,
    pub(crate) attested: bool,
    pub(crate) unfinished: Option<Error>,
}

/// A search for one image's signatures, with one budget for all the places.
pub(crate) struct Search {
    image: Digest,
    spent: AtomicU64,
}

/// What one candidate gave.
#[derive(Default)]
struct Harvest {
    signatures: Vec<Attached>,
    attachment: Option<Attachment>,
    faults: Vec<Error>,
}

impl Search {
    pub(crate) fn new(image: Digest) -> Self {
        let spent = AtomicU64::new(0);
        Self { image, spent }
    }

    /// Fetches every signature. A broken attachment is passed over, so that it hides no good one.
    pub(crate) async fn gather(&self, store: &impl Store, mut listing: Listing) -> Found {
        let mut seen = BTreeSet::new();
        listing.candidates.retain(|candidate| match candidate {
            Candidate::Tagged(_) => true,
            Candidate::Referrer(descriptor) => seen.insert(descriptor.digest.clone()),
        });
        // A label orders the search but never narrows it: cosign has been known to write a wrong one.
        listing.candidates.sort_by_key(|candidate| match candidate {
            Candidate::Tagged(_) => 0,
            Candidate::Referrer(descriptor) => 2 - u8::from(descriptor.looks_like_cosigns()),
        });
        if listing.candidates.len() > MAX_ATTACHMENTS {
            listing.candidates.truncate(MAX_ATTACHMENTS);
            listing.unfinished.get_or_insert(Error::untrusted(format!(
                "the image exceeds the limit of {MAX_ATTACHMENTS} referrers"
            )));
        }

        let mut found = Found {
            notes: listing.notes,
            attested: listing.attested,
            unfinished: listing.unfinished,
            ..Found::default()
        };
        let candidates = listing.candidates.into_iter();
        let examinations = Vec::from_iter(candidates.map(|it| self.examine(store, it)));
        let mut harvests = stream::iter(examinations).buffered(PARALLEL_FETCHES);
        while let Some(harvest) = harvests.next().await {
            found.signatures.extend(harvest.signatures);
            found.attachments.extend(harvest.attachment);
            for fault in harvest.faults {
                if fault.kind() == ErrorKind::Retry {
                    found.unfinished.get_or_insert(fault);
                } else if found.notes.len() < MAX_NOTES {
                    found.notes.push(format!("passed over {fault}"));
                }
            }
        }
        // A search that ran out of budget has not shown that there is no signature.
        found.unfinished = found.unfinished.or(self.spend(0).err());
        found
    }

    async fn examine(&self, store: &impl Store, candidate: Candidate) -> Harvest {
        let mut harvest = Harvest::default();
        let (place, tag) = match &candidate {
            Candidate::Tagged(_) => ("the .sig tag".into(), Some(Tags::of(self.image).signatures)),
            Candidate::Referrer(descriptor) => {
                (format!("referrer {:.19}", descriptor.digest), None)
            }
        };
        let (manifest, parsed) = match self.open(store, candidate).await {
            Ok(opened) => opened,
            Err(error) => {
                harvest.faults.push(error.context(place));
                return harvest;
            }
        };
        if !parsed.layers.iter().any(Descriptor::is_signature_layer) {
            let fault = Error::invalid("it holds no cosign signature");
            harvest.faults.push(fault.context(place));
            return harvest;
        }

        // The config says nothing, but a copy without it would not be a valid image.
        let mut blobs = Vec::new();
        for (number, part) in (1..).zip(parsed.layers.iter().chain(&parsed.config)) {
            if let Err(error) = self.spend(part.size.min(MAX_SIGNATURE_BYTES)) {
                harvest.faults.push(error.context(&place));
                break;
            }
            let place = match parsed.layers.len() {
                1 => place.clone(),
                _ => format!("signature {number} of {place}"),
            };
            match Blob::described(store, part, MAX_SIGNATURE_BYTES).await {
                Ok(blob) => {
                    harvest.signatures.extend(signature(place, part, &blob));
                    blobs.push(blob);
                }
                Err(error) => harvest.faults.push(error.context(place)),
            }
        }
        let artifact = Artifact {
            descriptor: parsed.describe(&manifest),
            manifest,
            blobs,
        };
        harvest.attachment = Some(Attachment { artifact, tag });
        harvest
    }

    async fn open(
        &self,
        store: &impl Store,
        candidate: Candidate,
    ) -> Result<(Blob, Manifest), Error> {
        self.spend(0)?;
        let manifest = match candidate {
            Candidate::Tagged(manifest) => manifest,
            Candidate::Referrer(entry) => Blob::manifest(store, entry.digest.parse()?).await?,
        };
        self.spend(manifest.bytes.len() as u64)?;
        let parsed = Manifest::parse(&manifest.bytes)?;
        Ok((manifest, parsed))
    }

    fn spend(&self, bytes: u64) -> Result<(), Error> {
        let charge = bytes.max(MIN_CHARGE);
        if self.spent.fetch_add(charge, Ordering::Relaxed) + charge <= MAX_ATTACHED_BYTES {
            Ok(())
        } else {
            Err(Error::untrusted(format!(
                "the image's attachments exceed the limit of {} MiB",
                MAX_ATTACHED_BYTES >> 20
            )))
        }
    }
}

fn signature(place: String, layer: &Descriptor, blob: &Blob) -> Option<Attached> {
    let annotation = |key| layer.annotation(key).unwrap_or_default();
    layer.is_signature_layer().then(|| Attached {
        place,
        bytes: blob.bytes.clone(),
        simple: (layer.media_type == SIMPLE_SIGNING).then(|| SimpleSigning {
            base64: annotation("dev.cosignproject.cosign/signature").to_owned(),
            has_certificate: !annotation("dev.sigstore.cosign/certificate").is_empty(),
        }),
    })
}
