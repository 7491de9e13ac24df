//! One watch request: the changes to one kind since a list.

use std::time::Duration;

use http::header::ACCEPT;
use http::{Request, StatusCode};
use http_body_util::BodyExt;
use kube::client::Body;
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::time::timeout;

use super::page::{Items, Position};
use super::{Cluster, Kind};
use crate::Error;
use crate::language::object::{MAX_BYTES, Object, Projection};
use crate::runtime::cluster::http::{Call, METADATA_ONLY, SERVER, escape, parse, refusal, send};

/// How long the server is asked to keep a watch open, at the least.
const LIFETIME_SECONDS: u64 = 240;

/// Bookmarks come every minute, and the server ends the watch itself. This is for a dead peer.
const MAX_SILENCE: Duration = Duration::from_secs(LIFETIME_SECONDS + 90);

const MAX_CONNECTING: Duration = Duration::from_secs(30);

pub(crate) enum Change {
    Applied(Object),
    Deleted(Object),
}

/// Why a watch has ended.
pub(crate) enum End {
    /// Watch again, from where this one got to.
    Closed,
    /// List again: the server has forgotten that far back, has been silent, or a change could not be read.
    Expired,
    /// The kind is not served.
    Gone,
    Failed(Error),
}

pub(crate) struct Changes<'a> {
    body: Body,
    items: Items<'a>,
    resource_version: &'a mut String,
    buffer: Vec<u8>,
    /// Where in the buffer the next line starts, and how far it is known to have no end.
    start: usize,
    searched: usize,
}

#[derive(Deserialize)]
struct Line<'l> {
    r#type: &'l str,
    #[serde(borrow)]
    object: &'l RawValue,
}

/// The parts of an object, a bookmark or a Status that steer the watch.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Marker {
    metadata: Position,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Status {
    code: u16,
    message: String,
}

impl Cluster {
    /// Starts a watch at `resource_version`, which moves on with each change that is read.
    pub(crate) async fn changes<'a>(
        &self,
        kind: &'a Kind,
        namespace: Option<&str>,
        projection: &'a Projection,
        resource_version: &'a mut String,
    ) -> Result<Changes<'a>, End> {
        let items = Items::new(&kind.resource, projection);
        // Watches that began together should not all end together.
        let seconds = LIFETIME_SECONDS + fastrand::u64(..60);
        let (path, from) = (kind.path(namespace), escape(resource_version).to_string());
        let uri = format!(
            "{path}?watch=true&allowWatchBookmarks=true&timeoutSeconds={seconds}&resourceVersion={from}"
        );

        let accept = items.accept().replace("MetadataList", "Metadata");
        let request = Request::get(uri).header(ACCEPT, accept).body(Body::empty());
        let request = request.map_err(|_| End::Expired)?;
        let sent = timeout(MAX_CONNECTING, send(&self.client, request)).await;
        // kube's message may quote all that a credential plugin printed.
        let unreachable = || End::Failed(Error::retry(format!("{SERVER} cannot be reached")));
        let (head, body) = sent
            .ok()
            .and_then(Result::ok)
            .ok_or_else(unreachable)?
            .into_parts();
        match head.status {
            StatusCode::OK => Ok(Changes {
                body,
                items,
                resource_version,
                buffer: Vec::new(),
                start: 0,
                searched: 0,
            }),
            status => Err(End::of(status, "")),
        }
    }

    /// Whether the server's storage has yet to reach `resource_version`, as after a restore from a
    /// backup. It takes a watch from there all the same, and says nothing until it gets that far.
    pub(crate) async fn is_behind(
        &self,
        kind: &Kind,
        namespace: Option<&str>,
        resource_version: &str,
    ) -> Result<bool, Error> {
        // An aggregated API's versions need not be numbers.
        let Ok(ours) = resource_version.parse::<u128>() else {
            return Ok(false);
        };
        let path = format!("{}?limit=1", kind.path(namespace));
        let call = Call {
            accept: METADATA_ONLY,
            ..Call::get(&path)
        };
        let Marker { metadata } = parse(&self.read(call).await?.body()?)?;
        Ok(metadata
            .resource_version
            .parse()
            .is_ok_and(|theirs: u128| theirs < ours))
    }
}

impl End {
    fn of(status: StatusCode, message: &str) -> Self {
        match status {
            // A 504 answers a version from before the server's storage was restored.
            StatusCode::GONE | StatusCode::GATEWAY_TIMEOUT => Self::Expired,
            StatusCode::NOT_FOUND => Self::Gone,
            status => Self::Failed(refusal(status, message)),
        }
    }
}

impl Changes<'_> {
    pub(crate) async fn next(&mut self) -> Result<Change, End> {
        loop {
            let line = self.next_line().await?;
            let line = self.buffer.get(line).unwrap_or_default();
            let Line { r#type, object } = parse(line).map_err(|_| End::Expired)?;
            if r#type == "ERROR" {
                let Status { code, message } = parse(object.get().as_bytes()).unwrap_or_default();
                return Err(StatusCode::from_u16(code)
                    .map_or(End::Expired, |status| End::of(status, &message)));
            }

            let mut build = || self.items.build(object).map_err(|_| End::Expired);
            let change = match r#type {
                "ADDED" | "MODIFIED" => Some(Change::Applied(build()?)),
                "DELETED" => Some(Change::Deleted(build()?)),
                _ => None,
            };
            let Marker { metadata } = parse(object.get().as_bytes()).unwrap_or_default();
            if metadata.resource_version.is_empty() {
                return Err(End::Expired);
            }
            *self.resource_version = metadata.resource_version;
            if let Some(change) = change {
                return Ok(change);
            }
        }
    }

    /// Where the next whole line is in the buffer.
    async fn next_line(&mut self) -> Result<std::ops::Range<usize>, End> {
        loop {
            let unsearched = self.buffer.get(self.searched..).unwrap_or_default();
            if let Some(offset) = memchr::memchr(b'\n', unsearched) {
                let line = self.start..self.searched + offset;
                self.start = line.end + 1;
                self.searched = self.start;
                return Ok(line);
            }
            self.buffer.drain(..std::mem::take(&mut self.start));
            self.searched = self.buffer.len();
            if self.buffer.len() > MAX_BYTES {
                return Err(End::Expired);
            }
            match timeout(MAX_SILENCE, self.body.frame()).await {
                Ok(Some(Ok(frame))) => self.buffer.extend(frame.into_data().unwrap_or_default()),
                Ok(_) => return Err(End::Closed),
                // The server may have been replaced meanwhile.
                Err(_) => return Err(End::Expired),
            }
        }
    }
}
