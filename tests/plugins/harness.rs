//! Plugin processes, certificates and hosts.

use std::fs;
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::Duration;

use celpack::config::{Config, Handle, Reloader};
use celpack::object::Object;
use celpack::plugin::{Endpoint, Host, Plugin, Tls};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Run, eventually, free_ports, repo};

/// A server process, killed with SIGKILL when dropped.
pub(crate) struct Server(Child);

impl Server {
    /// Runs `command`, and waits until it listens at `address`.
    pub(crate) fn start(command: &mut Command, address: &str) -> Self {
        let mut server = Self(command.spawn().unwrap());
        eventually(address, || {
            assert_eq!(server.0.try_wait().unwrap(), None, "{command:?}");
            match address.strip_prefix("unix:") {
                Some(path) => Path::new(path).exists().then_some(()),
                None => TcpStream::connect(address).ok().map(drop),
            }
        });
        server
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

pub(crate) fn free_address() -> String {
    format!("127.0.0.1:{}", free_ports())
}

pub(crate) fn python(script: &str) -> Command {
    let mut command = Command::new("python");
    command.arg("-B").arg(repo(script));
    command.env("PYTHONPATH", repo("examples/clickhouse-plugin"));
    command.env("GRPC_VERBOSITY", "NONE");
    command
}

/// faulty.py, with some of its faults.
pub(crate) struct Faulty {
    _server: Server,
    pub(crate) address: String,
    name: String,
    dir: TempDir,
}

impl Faulty {
    pub(crate) fn start(name: &str, faults: &[&str]) -> Self {
        let dir = TempDir::new().unwrap();
        let address = format!("unix:{}/socket", dir.path().display());
        let mut command = python("tests/plugins/faulty.py");
        command.args([name, &address]).arg(dir.path().join("log"));
        Self {
            _server: Server::start(command.args(faults), &address),
            name: name.to_owned(),
            address,
            dir,
        }
    }

    pub(crate) fn join(&self, host: &Host) -> Plugin {
        let endpoint = Endpoint::local(&self.address).unwrap();
        host.connect(&self.name, endpoint).unwrap();
        host.plugin(&self.name).unwrap()
    }

    /// The requests that reached it, but for Describe, Probe, Get and Cancel.
    pub(crate) fn requests(&self) -> Vec<Value> {
        let log = fs::read_to_string(self.dir.path().join("log")).unwrap_or_default();
        log.lines().map(|line| line.parse().unwrap()).collect()
    }
}

pub(crate) fn config(plugins: Value) -> Config {
    Config::from_value(&json!({ "plugins": plugins })).unwrap()
}

/// On a thread of its own, so that tests with and without a runtime can call it.
pub(crate) fn follow(config: Config) -> (Handle, Reloader) {
    let following = std::thread::spawn(|| {
        let runtime = tokio::runtime::Builder::new_current_thread().build();
        (runtime.unwrap()).block_on(config.follow(Duration::from_hours(1)))
    });
    following.join().unwrap().unwrap()
}

pub(crate) fn host(enabled: Value) -> Host {
    Host::new(follow(config(json!({ "enabled": enabled }))).0)
}

pub(crate) fn database(name: &str) -> Object {
    let metadata = json!({"namespace": "shop", "name": name, "uid": format!("uid-{name}")});
    Object::from_value(
        &json!({"apiVersion": "db.example/v1", "kind": "Database", "metadata": metadata}),
    )
    .unwrap()
}

/// A certificate authority that has issued one server's and one client's certificate.
pub(crate) struct Authority(TempDir);

impl Authority {
    pub(crate) const SERVER_NAME: &str = "clickhouse-plugin.plugins.svc";

    pub(crate) fn new() -> Self {
        let authority = Self(TempDir::new().unwrap());
        let openssl = |args: String| {
            let mut command = Command::new("openssl");
            command.current_dir(authority.path(""));
            command.args("req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256".split(' '));
            command.args(args.split_whitespace()).run().exits(0);
        };
        let unique = authority.0.path().file_name().unwrap().display();
        openssl(format!("-subj /CN=ca{unique} -keyout ca.key -out ca.crt"));
        for (side, name) in [("server", Self::SERVER_NAME), ("client", "operator")] {
            fs::create_dir(authority.path(side)).unwrap();
            fs::copy(
                authority.path("ca.crt"),
                authority.path(side).join("ca.crt"),
            )
            .unwrap();
            openssl(format!(
                "-subj /CN={name} -keyout {side}/tls.key -out {side}/tls.crt -CA ca.crt \
                 -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:{name}"
            ));
        }
        authority
    }

    /// `server` and `client` are folders laid out like a mounted Secret.
    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Trusts this authority, and shows a certificate from `issuer`.
    pub(crate) fn tls(&self, issuer: &Self) -> Tls {
        let files = [
            self.path("ca.crt"),
            issuer.path("client/tls.crt"),
            issuer.path("client/tls.key"),
        ];
        let [ca, certificate, key] = files.map(|path| fs::read(path).unwrap());
        Tls::from_pem(&ca, &certificate, &key).with_server_name(Self::SERVER_NAME)
    }
}
