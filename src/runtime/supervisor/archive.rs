//! The watcher's memory as it is stored: compressed, and in sixteen parts by the findings' ids.
//!
//! Each part stands alone, so a crash between two writes leaves nothing torn, and one finding costs
//! one small write.

use std::collections::HashMap;
use std::io::{self, Read};
use std::sync::Arc;

use flate2::Compression;
use flate2::read::{GzDecoder, GzEncoder};
use serde::{Deserialize, Serialize};
use tokio::task::spawn_blocking;

use super::Storage;
use super::storage::{tolerate, unreadable};
use crate::Error;
use crate::engine::report::memory::{Entry, Memory, Stage};

/// Where the released reference operator kept all its findings. It stands in for each part that
/// has never been written, and is never written itself.
pub(super) const RELEASED: &str = "celpack-findings";

const PARTS: u32 = 16;
const MAX_PART_BYTES: u64 = 64 << 20;

pub(super) struct Archive<'s> {
    storage: &'s dyn Storage,
    parts: Vec<Part>,
}

#[derive(Default)]
struct Part {
    saved: Checkpoint,
    /// How many Events each finding has had since then.
    told: HashMap<String, u32>,
}

/// The reference operator's checkpoint also has `plans`. They are not read, since the watcher tells
/// them again.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Checkpoint {
    memory: Memory,
    number: u64,
}

pub(super) fn names() -> impl Iterator<Item = String> {
    (0..PARTS).map(|digit| format!("{RELEASED}-{digit:x}"))
}

fn part_of(id: &str) -> usize {
    let digit = id.chars().next().and_then(|first| first.to_digit(PARTS));
    digit.unwrap_or_default() as usize
}

/// One part of `memory`, without the digests of what was last told.
///
/// So new evidence costs no write, and a watcher that resumes tells each open finding again, with
/// the diagnoses and the plans that are not stored.
fn outline(memory: &Memory, position: usize) -> Memory {
    let mut outline = Memory::default();
    for (id, entry) in memory
        .findings
        .iter()
        .filter(|(id, _)| part_of(id) == position)
    {
        let mut entry = Entry::clone(entry);
        if entry.is_open() {
            entry.stage = Stage::Open(String::new());
        }
        outline.findings.insert(id.clone(), Arc::new(entry));
    }
    outline
}

impl<'s> Archive<'s> {
    pub(super) async fn open(storage: &'s dyn Storage) -> Result<Self, Error> {
        let released: Checkpoint = storage.load_json(RELEASED).await?;
        let mut parts = Vec::new();
        for (position, name) in names().enumerate() {
            let saved = match storage.load_bytes(&name).await? {
                Some(bytes) => off_thread(&name, move || Checkpoint::unpack(&bytes)).await?,
                None => Checkpoint {
                    memory: outline(&released.memory, position),
                    number: released.number,
                },
            };
            let told = HashMap::new();
            parts.push(Part { saved, told });
        }
        Ok(Self { storage, parts })
    }

    pub(super) fn memory(&self) -> Memory {
        let mut memory = Memory::default();
        for part in &self.parts {
            memory.findings.extend(part.saved.memory.findings.clone());
        }
        memory
    }

    /// Differs each time that a finding comes or goes, but not when a restart replays that.
    pub(super) fn occasion(&mut self, id: &str) -> String {
        let Some(part) = self.parts.get_mut(part_of(id)) else {
            return id.to_owned();
        };
        let count = part.told.entry(id.to_owned()).or_default();
        *count += 1;
        format!("{id} {} {count}", part.saved.number)
    }

    /// Writes the parts that have changed. One that fails is tried again by the next call.
    pub(super) async fn save(&mut self, memory: &Memory) -> Result<(), Error> {
        for (position, (name, part)) in names().zip(&mut self.parts).enumerate() {
            let memory = outline(memory, position);
            if memory == part.saved.memory && part.told.is_empty() {
                continue;
            }
            let number = part.saved.number.wrapping_add(1);
            let next = Checkpoint { memory, number };
            let (bytes, saved) = off_thread(&name, move || Ok((next.pack()?, next))).await?;
            match self.storage.save_bytes(&name, bytes).await {
                Ok(()) => (part.saved, part.told) = (saved, HashMap::new()),
                Err(error) => tolerate(error, "some findings are not stored")?,
            }
        }
        Ok(())
    }
}

impl Checkpoint {
    fn pack(&self) -> io::Result<Vec<u8>> {
        let (json, mut bytes) = (serde_json::to_vec(self)?, Vec::new());
        GzEncoder::new(json.as_slice(), Compression::default()).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn unpack(bytes: &[u8]) -> io::Result<Self> {
        let mut json = Vec::new();
        (GzDecoder::new(bytes).take(MAX_PART_BYTES)).read_to_end(&mut json)?;
        Ok(serde_json::from_slice(&json)?)
    }
}

/// Keeps megabytes of JSON from delaying the renewal of the Lease.
async fn off_thread<T: Send + 'static>(
    name: &str,
    work: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> Result<T, Error> {
    let done = spawn_blocking(work).await.map_err(io::Error::other);
    done.flatten().map_err(|error| unreadable(name, error))
}
