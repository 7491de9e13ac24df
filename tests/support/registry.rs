//! A real registry, Debian's `docker-registry`, which by default keeps its images in memory.

use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use super::{Run, eventually, free_ports};

pub(crate) struct Registry {
    host: String,
    process: Child,
}

impl Registry {
    /// The `NAME:PASSWORD` of a secure registry.
    pub(crate) const LOGIN: &str = "ann:hunter2";

    /// One with neither TLS nor a password.
    pub(crate) fn start() -> Self {
        Self::serve(json!({}), tempfile::tempdir().unwrap().path())
    }

    /// The same, with its images in `directory`, which suits large ones.
    pub(crate) fn start_on_disk(directory: &Path) -> Self {
        let storage = json!({"filesystem": {"rootdirectory": directory.join("images")}});
        Self::serve(json!({ "storage": storage }), directory)
    }

    /// One with both, whose authority's certificate is left in `directory` as `ca.pem`.
    pub(crate) fn start_secure(directory: &Path) -> Self {
        let new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
        let leaf = "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
        for line in [
            format!("{new} -subj /CN=ca -keyout ca.key -out ca.pem"),
            format!(
                "{new} -subj /CN=a -keyout tls.key -out tls.pem -CA ca.pem -CAkey ca.key {leaf}"
            ),
            format!(
                "htpasswd -Bbc -C 4 htpasswd {}",
                Self::LOGIN.replace(':', " ")
            ),
        ] {
            let (program, arguments) = line.split_once(' ').unwrap();
            let mut command = Command::new(program);
            command
                .args(arguments.split(' '))
                .current_dir(directory)
                .run()
                .exits(0);
        }
        let config = json!({
            "http": {"tls": {"certificate": "tls.pem", "key": "tls.key"}},
            "auth": {"htpasswd": {"realm": "test", "path": "htpasswd"}},
        });
        Self::serve(config, directory)
    }

    fn serve(mut config: Value, directory: &Path) -> Self {
        let host = format!("127.0.0.1:{}", free_ports());
        config["version"] = 0.1.into();
        if config["storage"].is_null() {
            config["storage"] = json!({"inmemory": {}});
        }
        config["http"]["addr"] = host.as_str().into();
        std::fs::write(directory.join("registry.yaml"), config.to_string()).unwrap();

        let mut command = Command::new("docker-registry");
        command
            .args(["serve", "registry.yaml"])
            .current_dir(directory);
        let process = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        let process = process.expect("docker-registry is not on PATH");
        let registry = Self { host, process };
        eventually("the registry", || TcpStream::connect(registry.host()).ok());
        registry
    }

    /// Its address and port.
    pub(crate) fn host(&self) -> &str {
        &self.host
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
