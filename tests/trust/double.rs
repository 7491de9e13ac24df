//! A registry that serves the signed sample, for the faults and features that a real one lacks.

use std::collections::HashMap;
use std::fs;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use celpack::files::Digest;
use serde_json::{Value, json};

use crate::site::{fixture, sample_digest, sample_signer};

/// The key of a signature under the `.sig` tag, and that of a bundle.
pub(crate) const TAG_KEY: &str = "cosign2-tag-p256";
pub(crate) const BUNDLE_KEY: &str = "cosign3-referrer-p256";

#[derive(Clone, Debug)]
pub(crate) struct Request {
    pub(crate) method: String,
    pub(crate) target: String,
    pub(crate) headers: HashMap<String, String>,
    pub(crate) body: String,
}

impl Request {
    pub(crate) fn has(&self, part: &str) -> bool {
        self.target.contains(part)
    }

    pub(crate) fn login(&self) -> Option<&str> {
        self.headers.get("authorization").map(String::as_str)
    }

    pub(crate) fn is_for_manifest(&self) -> bool {
        self.has(&format!("/manifests/{}", sample_digest()))
    }

    pub(crate) fn is_for_layer(&self) -> bool {
        self.has(sample_manifest()["layers"][0]["digest"].as_str().unwrap())
    }
}

pub(crate) struct Response {
    pub(crate) status: u16,
    pub(crate) headers: Vec<(&'static str, String)>,
    pub(crate) body: Vec<u8>,
    pub(crate) manner: Manner,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Manner {
    Whole,
    Truncated,
    Silent,
    /// A byte at a time, and often enough never to look stalled.
    Dripping,
    Endless,
}

impl Response {
    pub(crate) fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self {
            status,
            headers: Vec::new(),
            body: body.into(),
            manner: Manner::Whole,
        }
    }

    pub(crate) fn with(mut self, header: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((header, value.into()));
        self
    }

    pub(crate) fn sent(self, manner: Manner) -> Self {
        Self { manner, ..self }
    }

    pub(crate) fn index(entries: &[Value]) -> Self {
        Self::new(
            200,
            json!({"schemaVersion": 2, "manifests": entries}).to_string(),
        )
    }

    /// What an honest registry with the referrers API would answer, in any repository.
    pub(crate) fn honest(request: &Request) -> Self {
        let name = request.target.rsplit('/').next().unwrap();
        if request.has("/referrers/") {
            return Self::index(&sample_referrers());
        }
        let entries = sample_entries();
        let tagged = entries.iter().find(|entry| tag(entry) == Some(name));
        match blob(tagged.map_or(name, |entry| entry["digest"].as_str().unwrap())) {
            Some(bytes) => Self::new(200, bytes),
            None => Self::new(404, r#"{"errors":[{"code":"MANIFEST_UNKNOWN"}]}"#),
        }
    }

    fn write(&self, mut stream: &TcpStream) -> io::Result<()> {
        let mut head = format!("HTTP/1.1 {} Any\r\nconnection: close\r\n", self.status);
        for (name, value) in &self.headers {
            head += &format!("{name}: {value}\r\n");
        }
        if matches!(self.manner, Manner::Whole | Manner::Truncated) {
            head += &format!("content-length: {}\r\n", self.body.len());
        }
        head += "\r\n";
        let (head, body) = (head.as_bytes(), &self.body[..]);
        match self.manner {
            Manner::Whole => stream.write_all(&[head, body].concat()),
            Manner::Truncated => stream.write_all(&[head, &body[..body.len() / 2]].concat()),
            Manner::Silent => stream.read(&mut [0]).map(drop),
            Manner::Dripping | Manner::Endless => {
                stream.write_all(head)?;
                loop {
                    if let Manner::Dripping = self.manner {
                        stream.write_all(b" ")?;
                        thread::sleep(Duration::from_millis(50));
                    } else {
                        stream.write_all(&[b' '; 1 << 16])?;
                    }
                }
            }
        }
    }
}

pub(crate) struct Double {
    pub(crate) host: String,
    seen: Arc<Mutex<Vec<Request>>>,
    is_stopped: Arc<AtomicBool>,
}

impl Double {
    pub(crate) fn honest() -> Self {
        Self::start(|_| None)
    }

    /// Also serves an image of this plain tar archive, and gives its reference.
    pub(crate) fn serving(layer: Vec<u8>) -> (Self, String) {
        let mut manifest = sample_manifest();
        manifest["layers"] = json!([{
            "mediaType": "application/vnd.oci.image.layer.v1.tar",
            "digest": Digest::of(&layer),
            "size": layer.len(),
        }]);
        let blobs = [manifest.to_string().into_bytes(), layer];
        let pin = Digest::of(&blobs[0]);
        let double = Self::start(move |request| {
            let is_asked = |blob: &&Vec<u8>| request.has(&Digest::of(blob).to_string());
            let blob = blobs
                .iter()
                .find(is_asked)
                .filter(|_| !request.has("/referrers/"))?;
            Some(Response::new(200, blob.clone()))
        });
        let image = format!("{}/sample@{pin}", double.host);
        (double, image)
    }

    /// Answers as `script` says, and honestly where it says nothing.
    pub(crate) fn start(
        script: impl Fn(&Request) -> Option<Response> + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let double = Self {
            host: listener.local_addr().unwrap().to_string(),
            seen: Arc::default(),
            is_stopped: Arc::default(),
        };
        let (seen, is_stopped) = (double.seen.clone(), double.is_stopped.clone());
        let serve = Arc::new(move |stream: TcpStream| {
            let request = read_request(&stream)?;
            seen.lock().unwrap().push(request.clone());
            let response = script(&request).unwrap_or_else(|| Response::honest(&request));
            response.write(&stream).ok()
        });
        thread::spawn(move || {
            let streams = listener.incoming().flatten();
            for stream in streams.take_while(|_| !is_stopped.load(Ordering::SeqCst)) {
                let serve = serve.clone();
                thread::spawn(move || serve(stream));
            }
        });
        double
    }

    pub(crate) fn seen(&self) -> Vec<Request> {
        self.seen.lock().unwrap().clone()
    }

    pub(crate) fn image(&self) -> String {
        format!("{}/sample@{}", self.host, sample_digest())
    }

    /// A config that loads the sample from here, on the word of one of its keys.
    pub(crate) fn config(&self, key: &str) -> Value {
        json!({
            "trust": [sample_signer(key)],
            "packs": [{"image": self.image()}],
            "registries": [{"host": self.host, "plainHttp": true}],
        })
    }
}

impl Drop for Double {
    fn drop(&mut self) {
        self.is_stopped.store(true, Ordering::SeqCst);
        let _ = TcpStream::connect(&self.host);
    }
}

fn read_request(stream: &TcpStream) -> Option<Request> {
    let mut reader = BufReader::new(stream);
    let mut lines = (&mut reader).lines().map_while(Result::ok);
    let first = lines.next()?;
    let (method, rest) = first.split_once(' ')?;
    let header = |line: String| {
        line.split_once(": ")
            .map(|(k, v)| (k.to_lowercase(), v.to_owned()))
    };
    let headers: HashMap<_, _> = lines.map_while(header).collect();
    let mut body = vec![
        0;
        headers
            .get("content-length")
            .map_or(0, |n| n.parse().unwrap())
    ];
    reader.read_exact(&mut body).ok()?;
    Some(Request {
        method: method.to_owned(),
        target: rest.split(' ').next()?.to_owned(),
        headers,
        body: String::from_utf8_lossy(&body).into_owned(),
    })
}

fn blob(digest: &str) -> Option<Vec<u8>> {
    fs::read(fixture("layout/blobs/sha256").join(digest.strip_prefix("sha256:")?)).ok()
}

pub(crate) fn sample_manifest() -> Value {
    serde_json::from_slice(&blob(&sample_digest().to_string()).unwrap()).unwrap()
}

pub(crate) fn sample_referrers() -> Vec<Value> {
    let mut entries = sample_entries();
    entries.retain(|entry| tag(entry).is_none());
    entries
}

fn sample_entries() -> Vec<Value> {
    let index = fs::read(fixture("layout/index.json")).unwrap();
    let index: Value = serde_json::from_slice(&index).unwrap();
    index["manifests"].as_array().unwrap().clone()
}

fn tag(entry: &Value) -> Option<&str> {
    entry["annotations"]["org.opencontainers.image.ref.name"].as_str()
}
