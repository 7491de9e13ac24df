//! An HTTP server on loopback, for the faults that a real server cannot be made to show.

use std::collections::HashMap;
use std::fs;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};
use tempfile::TempDir;

pub(crate) const TOKEN: &str = "opaque0123456789";

/// How a server answers, and part of the error that must come of it.
pub(crate) type Fault = (fn(&Request) -> Reply, &'static str);

#[derive(Clone, Debug)]
pub(crate) struct Request {
    pub(crate) path: String,
    pub(crate) query: HashMap<String, String>,
    /// By lower-case name.
    pub(crate) headers: HashMap<String, String>,
    /// How many requests for the same path came before.
    pub(crate) earlier: usize,
}

pub(crate) enum Reply {
    /// A status, further header lines, and a body.
    Whole(u16, String, String),
    /// The connection closes within the body.
    Cut,
    /// A body that never ends.
    Endless,
    /// Nothing, until the client leaves.
    Silent,
}

impl Reply {
    pub(crate) fn ok(body: impl ToString) -> Self {
        Self::Whole(200, String::new(), body.to_string())
    }

    /// The API server's form of a refusal.
    pub(crate) fn status(code: u16, message: &str) -> Self {
        let body = json!({"kind": "Status", "code": code, "message": message});
        Self::Whole(code, String::new(), body.to_string())
    }

    pub(crate) fn list(items: impl IntoIterator<Item = Value>, next: &str) -> Self {
        Self::ok(json!({"metadata": {"continue": next}, "items": Vec::from_iter(items)}))
    }

    fn write(self, mut stream: &TcpStream) -> io::Result<()> {
        let head = |status| format!("HTTP/1.1 {status} -\r\nconnection: close\r\n");
        match self {
            Self::Whole(status, headers, body) => {
                let (head, length) = (head(status), body.len());
                let text = format!("{head}{headers}content-length: {length}\r\n\r\n{body}");
                stream.write_all(text.as_bytes())
            }
            Self::Cut => write!(stream, "{}content-length: 99\r\n\r\n{{", head(200)),
            Self::Endless => {
                write!(stream, "{}\r\n", head(200))?;
                loop {
                    stream.write_all(&[b' '; 1 << 16])?;
                }
            }
            Self::Silent => stream.read(&mut [0]).map(drop),
        }
    }
}

/// It serves until the test process ends.
pub(crate) struct Mock {
    pub(crate) url: String,
    pub(crate) dir: TempDir,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Mock {
    pub(crate) fn start(answer: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mock = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            dir: TempDir::new().unwrap(),
            requests: Arc::default(),
        };
        let shared = Arc::new((answer, Arc::clone(&mock.requests)));
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let shared = Arc::clone(&shared);
                thread::spawn(move || {
                    let (answer, log) = &*shared;
                    answer(&receive(&stream, log)?).write(&stream).ok()
                });
            }
        });
        mock
    }

    /// An API server with a few kinds, and the discovery of versions before 1.30.
    pub(crate) fn api(answer: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let resource = |name, kind| json!({"name": name, "kind": kind, "namespaced": true, "verbs": ["list", "watch"]});
        Self::start(move |request| match request.path.as_str() {
            "/api" => Reply::ok(json!({"versions": ["v1"]})),
            "/apis" => Reply::ok(json!({"groups": [{"versions": [{"groupVersion": "apps/v1"}]}]})),
            "/apis/apps/v1" => {
                Reply::ok(json!({"resources": [resource("deployments", "Deployment")]}))
            }
            "/api/v1" => Reply::ok(json!({"resources": [
                resource("pods/status", "Pod"),
                resource("pods", "Pod"),
                resource("secrets", "Secret"),
                resource("services", "Service"),
            ]})),
            _ => answer(request),
        })
    }

    pub(crate) fn kubeconfig(&self) -> PathBuf {
        let path = self.dir.path().join("kubeconfig");
        fs::write(&path, kubeconfig("mock", &self.url, None).to_string()).unwrap();
        path
    }

    /// The requests so far whose paths end so.
    pub(crate) fn requests(&self, ending: &str) -> Vec<Request> {
        let mut requests = self.requests.lock().unwrap().clone();
        requests.retain(|request| request.path.ends_with(ending));
        requests
    }
}

pub(crate) fn kubeconfig(name: &str, server: &str, namespace: Option<&str>) -> Value {
    json!({
        "current-context": name,
        "clusters": [{"name": name, "cluster": {"server": server}}],
        "users": [{"name": name, "user": {"token": TOKEN}}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name, "namespace": namespace}}],
    })
}

fn receive(stream: &TcpStream, log: &Mutex<Vec<Request>>) -> Option<Request> {
    let mut lines = BufReader::new(stream).lines().map_while(Result::ok);
    let first = lines.next()?;
    let target = first.split(' ').nth(1)?;
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let header = |line: String| {
        let (name, value) = line.split_once(": ")?;
        Some((name.to_lowercase(), value.to_owned()))
    };
    let headers = lines.map_while(header).collect();

    let mut log = log.lock().unwrap();
    let request = Request {
        path: path.to_owned(),
        query: (form_urlencoded::parse(query.as_bytes()).into_owned()).collect(),
        headers,
        earlier: (log.iter().rfind(|it| it.path == path)).map_or(0, |it| it.earlier + 1),
    };
    log.push(request.clone());
    Some(request)
}
