//! A real Prometheus on loopback, behind TLS, a password and a path prefix.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use tempfile::TempDir;

use crate::harness::{Daemon, curl};
use crate::support::{Run, eventually, free_ports};

pub(crate) const PASSWORD: &str = "correct-horse";

pub(crate) struct Server {
    command: Command,
    daemon: Option<Daemon>,
    /// With the user and the password.
    pub(crate) url: String,
    dir: TempDir,
}

impl Server {
    /// Series with the label `store="down"` are also looked for in a store that does not run.
    pub(crate) fn start() -> Self {
        let (dir, port) = (TempDir::new().unwrap(), free_ports());
        let run = |line: &str| {
            let mut words = line.split(' ');
            let mut command = Command::new(words.next().unwrap());
            command.args(words).current_dir(&dir).run().exits(0).stdout
        };
        let issue = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes";
        run(&format!("{issue} -subj /CN=ca -keyout ca.key -out ca.crt"));
        run(&format!(
            "{issue} -subj /CN=prometheus -keyout tls.key -out tls.crt -CA ca.crt -CAkey ca.key \
             -addext basicConstraints=critical,CA:FALSE -addext subjectAltName=IP:127.0.0.1"
        ));
        let login = run(&format!("htpasswd -nbB -C 4 me {PASSWORD}"));
        let web = format!(
            "tls_server_config: {{cert_file: tls.crt, key_file: tls.key}}\nbasic_auth_users:\n  {}",
            login.replace(':', ": ")
        );
        fs::write(dir.path().join("web.yml"), web).unwrap();
        let config = format!(
            "remote_read: [{{url: 'http://127.0.0.1:{}', read_recent: true, \
             required_matchers: {{store: down}}}}]",
            port + 1
        );
        fs::write(dir.path().join("prometheus.yml"), config).unwrap();

        let mut command = Command::new("prometheus");
        command.current_dir(&dir).args([
            "--web.config.file=web.yml",
            "--web.enable-remote-write-receiver",
            "--web.route-prefix=/prefix",
            &format!("--web.listen-address=127.0.0.1:{port}"),
        ]);
        let mut server = Self {
            command,
            daemon: None,
            url: format!("https://me:{PASSWORD}@127.0.0.1:{port}/prefix"),
            dir,
        };
        server.start_again();
        server
    }

    pub(crate) fn stop(&mut self) {
        self.daemon = None;
    }

    pub(crate) fn start_again(&mut self) {
        self.daemon = Some(Daemon::start(&mut self.command));
        eventually("Prometheus", || {
            (self.curl("/-/ready").run().code == 0).then_some(())
        });
    }

    pub(crate) fn ca_file(&self) -> PathBuf {
        self.dir.path().join("ca.crt")
    }

    /// Writes a series that has had `value` once a minute, for the half hour up to `end`.
    pub(crate) fn write(&self, name: &str, labels: &[(&str, &str)], value: f64, end: SystemTime) {
        let mut labels = [&[("__name__", name)], labels].concat();
        labels.sort_unstable();
        let mut series = Vec::new();
        for (name, value) in labels {
            let label = [field(1, name.as_bytes()), field(2, value.as_bytes())];
            series.extend(field(1, &label.concat()));
        }
        for age in (0..=30).rev().map(Duration::from_mins) {
            let time = (end - age).duration_since(UNIX_EPOCH).unwrap().as_millis();
            let sample = [&[0x09][..], &value.to_le_bytes(), &[0x10], &varint(time)];
            series.extend(field(2, &sample.concat()));
        }
        // One long literal is a valid snappy block.
        let message = field(1, &series);
        let (length, last) = (varint(message.len() as u128), message.len() as u32 - 1);
        let block = [&length[..], &[0xfc], &last.to_le_bytes(), &message].concat();
        let mut post = self.curl("/api/v1/write");
        post.args(["-H", "Content-Type: application/x-protobuf"]);
        post.args(["--data-binary", "@-"]).feed(block).exits(0);
    }

    fn curl(&self, path: &str) -> Command {
        let mut command = curl(&format!("{}{path}", self.url));
        command.arg("--cacert").arg(self.ca_file());
        command
    }
}

/// A length-delimited field of a protobuf message.
fn field(number: u8, bytes: &[u8]) -> Vec<u8> {
    [&[number << 3 | 2][..], &varint(bytes.len() as u128), bytes].concat()
}

fn varint(number: u128) -> Vec<u8> {
    match number {
        ..128 => vec![number as u8],
        _ => [vec![number as u8 | 128], varint(number >> 7)].concat(),
    }
}
