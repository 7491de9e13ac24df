//! Finds the objects that came more than once, so that only the newest version of each counts.

use std::collections::hash_map::Entry;
use std::hash::{BuildHasher, RandomState};
use std::num::NonZeroU64;
use std::sync::LazyLock;

use foldhash::HashMap;
use memchr::memmem::Finder;

use crate::language::object::Object;

/// Its key is random, so nobody can name one object so as to hide another.
static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::new);

static METADATA: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(r#""metadata""#));
static RESOURCE_VERSION: LazyLock<Finder<'_>> =
    LazyLock::new(|| Finder::new(r#""resourceVersion""#));

/// All that is remembered of every object.
pub(super) struct Version {
    /// Which object this is, if it has a name.
    identity: Option<NonZeroU64>,
    /// The `resourceVersion`, and then the `generation`.
    order: (u64, i64),
    pub(super) is_superseded: bool,
}

impl Version {
    /// `json` is the text that `object` was built from.
    pub(super) fn of(object: &Object, json: &[u8]) -> Self {
        let order = (
            resource_version(json).unwrap_or_default(),
            object.generation().unwrap_or_default(),
        );
        // Manifests of one name may be meant for several clusters, and none is newer than another.
        let is_manifest = order == (0, 0) && object.uid().is_none();
        let identity = (
            (object.api_version(), object.kind()),
            (object.namespace(), object.name()),
            is_manifest.then(|| object.root()),
        );
        Self {
            identity: NonZeroU64::new(HASHER.hash_one(identity))
                .filter(|_| !object.name().is_empty()),
            order,
            is_superseded: false,
        }
    }
}

/// Marks all but the newest version of each object, and counts them. Of equals, the last stays.
pub(super) fn supersede<'v>(parts: impl Iterator<Item = &'v mut Vec<Version>>) -> usize {
    let parts = Vec::from_iter(parts);
    let mut newest = HashMap::<_, &mut Version>::default();
    newest.reserve(parts.iter().map(|part| part.len()).sum());
    let mut count = 0;
    for version in parts.into_iter().flatten() {
        let Some(identity) = version.identity else {
            continue;
        };
        let older = match newest.entry(identity) {
            Entry::Vacant(entry) => {
                entry.insert(version);
                continue;
            }
            Entry::Occupied(entry) if version.order < entry.get().order => version,
            Entry::Occupied(mut entry) => entry.insert(version),
        };
        older.is_superseded = true;
        count += 1;
    }
    count
}

/// Objects do not keep this field, since a watcher would take each new value for a change.
fn resource_version(json: &[u8]) -> Option<u64> {
    // Before its `metadata`, an Event may have the version of the object that it is about.
    let metadata = json.get(METADATA.find(json)?..)?;
    let rest =
        metadata.get(RESOURCE_VERSION.find(metadata)? + RESOURCE_VERSION.needle().len()..)?;
    let value = rest.trim_ascii_start().strip_prefix(b":")?;
    let mut digits = value
        .trim_ascii_start()
        .strip_prefix(b"\"")?
        .split(|&byte| byte == b'"');
    str::from_utf8(digits.next()?).ok()?.parse().ok()
}
