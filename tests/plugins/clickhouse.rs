//! A real ClickHouse server, and the example plugin in front of it.

use std::fs;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::{Arc, Condvar, Mutex};
use std::thread;

use tempfile::TempDir;

use crate::harness::{Server, free_address, python};
use crate::support::eventually;

pub(crate) struct ClickHouse {
    _server: Server,
    pub(crate) address: String,
    _dir: TempDir,
}

impl ClickHouse {
    /// Starts with the table `default.orders`, of 40,000 rows in four partitions.
    pub(crate) fn start() -> Self {
        let (dir, address) = (TempDir::new().unwrap(), free_address());
        let (path, port) = (dir.path().display(), address.rsplit(':').next().unwrap());
        let config = format!(
            "<yandex><logger><level>error</level><log>{path}/log</log></logger>\
             <listen_host>127.0.0.1</listen_host><http_port>{port}</http_port>\
             <path>{path}/</path><mark_cache_size>1000000</mark_cache_size>\
             <profiles><default/></profiles><quotas><default/></quotas>\
             <users><default><password/><profile>default</profile><quota>default</quota>\
             <networks><ip>127.0.0.1</ip></networks></default></users></yandex>"
        );
        fs::write(dir.path().join("config.xml"), config).unwrap();
        let mut command = Command::new("clickhouse-server");
        command.arg(format!("--config-file={path}/config.xml"));
        command.current_dir(dir.path()).stderr(Stdio::null());
        let server = Self {
            _server: Server::start(&mut command, &address),
            address,
            _dir: dir,
        };
        server.query(
            "CREATE TABLE orders (id UInt64, note String, tags Array(UInt8)) \
             ENGINE = MergeTree PARTITION BY id % 4 ORDER BY id",
        );
        server.query(
            "INSERT INTO orders SELECT number, hex(cityHash64(number)), range(toUInt8(number % 5)) \
             FROM system.numbers LIMIT 40000",
        );
        server
    }

    pub(crate) fn query(&self, sql: &str) -> String {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        write!(
            stream,
            "POST / HTTP/1.0\r\nContent-Length: {}\r\n\r\n{sql}",
            sql.len()
        )
        .unwrap();
        let response = io::read_to_string(stream).unwrap();
        let (head, body) = response.split_once("\r\n\r\n").unwrap();
        assert!(head.contains(" 200 "), "{response}");
        body.trim().to_owned()
    }

    /// The number of rows in `table`, and a checksum of them all.
    pub(crate) fn fingerprint(&self, table: &str) -> String {
        self.query(&format!(
            "SELECT count(), sum(cityHash64(id, note, tags)) FROM {table}"
        ))
    }
}

/// Starts the example plugin, with TLS from the folder `tls` if there is one.
pub(crate) fn example(address: &str, clickhouse: &str, data: &Path, tls: Option<&Path>) -> Server {
    let mut command = python("examples/clickhouse-plugin/plugin.py");
    command.args(["--listen", address, "--data"]).arg(data);
    command.arg(format!("--clickhouse=http://{clickhouse}"));
    match tls {
        Some(folder) => command.arg("--tls").arg(folder),
        None => command.arg("--plaintext"),
    };
    Server::start(command.stderr(Stdio::null()), address)
}

/// A proxy to ClickHouse that counts the transfers of partitions, and can hold back the answer to
/// one: ClickHouse has then done the work, but the plugin does not know.
pub(crate) struct Gate {
    pub(crate) address: String,
    state: Arc<(Mutex<Transfers>, Condvar)>,
}

#[derive(Default)]
struct Transfers {
    count: usize,
    hold: Option<usize>,
    is_holding: bool,
}

impl Gate {
    pub(crate) fn to(clickhouse: &ClickHouse) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let state = Arc::new((Mutex::default(), Condvar::new()));
        let (upstream, shared) = (clickhouse.address.clone(), state.clone());
        thread::spawn(move || {
            for plugin in listener.incoming().flatten() {
                let (upstream, shared) = (upstream.clone(), shared.clone());
                thread::spawn(move || relay(plugin, &upstream, &shared));
            }
        });
        Self { address, state }
    }

    /// Starts counting again, and will hold the `nth` transfer.
    pub(crate) fn hold(&self, nth: usize) {
        *self.state.0.lock().unwrap() = Transfers {
            hold: Some(nth),
            ..Transfers::default()
        };
    }

    pub(crate) fn wait_until_holding(&self) {
        eventually("the transfer", || {
            self.state.0.lock().unwrap().is_holding.then_some(())
        });
    }

    pub(crate) fn release(&self) {
        self.state.0.lock().unwrap().hold = None;
        self.state.1.notify_all();
    }

    pub(crate) fn transfers(&self) -> usize {
        self.state.0.lock().unwrap().count
    }
}

fn relay(
    mut plugin: TcpStream,
    upstream: &str,
    (transfers, released): &(Mutex<Transfers>, Condvar),
) -> io::Result<()> {
    let mut request = BufReader::new(plugin.try_clone()?);
    let mut line = String::new();
    request.read_line(&mut line)?;
    let mut server = TcpStream::connect(upstream)?;
    server.write_all(line.as_bytes())?;
    let mut to_server = server.try_clone()?;
    thread::spawn(move || io::copy(&mut request, &mut to_server));

    let mut answer = Vec::new();
    server.read_to_end(&mut answer)?;
    if line.contains("FORMAT+Native") {
        let mut transfers = transfers.lock().unwrap();
        transfers.count += 1;
        let nth = Some(transfers.count);
        transfers.is_holding |= transfers.hold == nth;
        drop(released.wait_while(transfers, |transfers| transfers.hold == nth));
    }
    plugin.write_all(&answer)?;
    plugin.shutdown(std::net::Shutdown::Both)
}
