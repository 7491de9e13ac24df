//! The example plugin, through the host, on a real ClickHouse server.

use celpack::ErrorKind;
use celpack::config::Phase;
use celpack::plugin::{Endpoint, Hook, Host, Operation, OperationRequest, OperationState, Verdict};
use serde_json::json;
use tempfile::TempDir;

use crate::clickhouse::{ClickHouse, Gate, example};
use crate::harness::{Authority, Server, database, free_address, host};
use crate::support::{Run, celpack};

struct Site {
    plugin: Option<Server>,
    gate: Gate,
    clickhouse: ClickHouse,
    authority: Authority,
    address: String,
    data: TempDir,
}

impl Site {
    fn start() -> Self {
        let clickhouse = ClickHouse::start();
        let mut site = Self {
            plugin: None,
            gate: Gate::to(&clickhouse),
            clickhouse,
            authority: Authority::new(),
            address: free_address(),
            data: TempDir::new().unwrap(),
        };
        site.start_plugin();
        site
    }

    fn start_plugin(&mut self) {
        let tls = self.authority.path("server");
        let data = self.data.path();
        self.plugin = Some(example(&self.address, &self.gate.address, data, Some(&tls)));
    }

    /// A new host each time, as after a restart of the operator.
    fn host(&self) -> Host {
        let host = host(json!([{
            "name": "clickhouse",
            "timeout": "2m",
            "operations": ["backup", "restore"],
            "hooks": [{"event": "scale-down", "phase": "before", "fail": "closed"}],
        }]));
        let endpoint = Endpoint::new(&self.address, self.authority.tls(&self.authority));
        host.connect("clickhouse", endpoint.unwrap()).unwrap();
        host
    }

    async fn run(&self, request: &OperationRequest) -> Operation {
        self.host().plugins()[0].run(request, |_| ()).await.unwrap()
    }

    async fn scale_down(&self, name: &str) -> (Verdict, Option<String>) {
        let hook = Hook::new(Phase::Before, "scale-down", database(name));
        let decision = self.host().hook(&hook).await;
        (decision.verdict(), decision.reason().map(str::to_owned))
    }

    fn assert_restored(&self) {
        let original = self.clickhouse.fingerprint("orders");
        assert!(original.starts_with("40000\t"));
        assert_eq!(self.clickhouse.fingerprint("restored"), original);
        assert_eq!(self.clickhouse.query("SHOW TABLES"), "orders\nrestored");
    }
}

fn request(key: &str, operation: &str, table: &str) -> OperationRequest {
    let params = json!({"database": "default", "table": table, "backup": "nightly"});
    OperationRequest::new(key, operation, database("shop"), params)
}

#[tokio::test]
#[ignore = "needs clickhouse-server, Python with grpcio-tools, and openssl"]
async fn a_backup_shows_progress_vetoes_a_scale_down_and_restores() {
    let site = Site::start();
    let backup = request("b1", "backup", "orders");
    site.gate.hold(3);
    site.host().plugins()[0].start(&backup).await.unwrap();
    site.gate.wait_until_holding();

    let reason = "plugin `clickhouse`: the backup b1 is running".to_owned();
    assert_eq!(site.scale_down("shop").await, (Verdict::Veto, Some(reason)));
    assert_eq!(site.scale_down("other").await, (Verdict::Continue, None));

    let (host, mut seen) = (site.host(), Vec::new());
    let watch = |operation: &Operation| {
        seen.push((operation.done(), operation.total()));
        site.gate.release();
    };
    let ended = host.plugins()[0].run(&backup, watch).await.unwrap();
    assert_eq!(ended.state(), OperationState::Succeeded, "{ended:?}");
    assert!(ended.outputs()["location"].ends_with("/nightly"));
    assert_eq!(
        [seen[0], seen[seen.len() - 1]],
        [(2, Some(4)), (4, Some(4))]
    );
    assert_eq!(site.gate.transfers(), 4);
    assert_eq!(site.scale_down("shop").await, (Verdict::Continue, None));

    let restored = site.run(&request("r1", "restore", "restored")).await;
    assert_eq!(restored.state(), OperationState::Succeeded, "{restored:?}");
    site.assert_restored();

    for (key, operation, why) in [
        ("b2", "backup", "a backup named nightly already exists"),
        ("r2", "restore", "the table default.orders already exists"),
    ] {
        let ended = site.run(&request(key, operation, "orders")).await;
        assert_eq!(
            (ended.state(), ended.message()),
            (OperationState::Failed, why)
        );
    }
}

#[tokio::test]
#[ignore = "needs clickhouse-server, Python with grpcio-tools, and openssl"]
async fn a_killed_plugin_goes_on_from_where_it_was() {
    let mut site = Site::start();
    for request in [
        request("b1", "backup", "orders"),
        request("r1", "restore", "restored"),
    ] {
        let host = site.host();
        let plugin = host.plugin("clickhouse").unwrap();
        site.gate.hold(3);
        let started = plugin.start(&request).await.unwrap();
        site.gate.wait_until_holding();

        let lost = plugin
            .run(&request, |_| site.plugin = None)
            .await
            .unwrap_err();
        assert_eq!(lost.kind(), ErrorKind::Retry);
        assert!(
            lost.message()
                .starts_with("plugin `clickhouse`: cannot reach"),
            "{lost}"
        );
        assert!(matches!(
            site.scale_down("shop").await.0,
            Verdict::RetryAfter(_)
        ));

        site.gate.release();
        site.start_plugin();
        let ended = plugin.run(&request, |_| ()).await.unwrap();
        assert_eq!(ended.state(), OperationState::Succeeded, "{ended:?}");
        assert_eq!(ended.id(), started.id());
        assert_eq!(site.run(&request).await, ended);
        // Four partitions, and again only the one whose transfer was cut off.
        assert_eq!(site.gate.transfers(), 5);
    }
    site.assert_restored();
}

#[tokio::test]
#[ignore = "needs clickhouse-server, Python with grpcio-tools, and openssl"]
async fn a_cancelled_backup_leaves_nothing() {
    let site = Site::start();
    let (host, backup) = (site.host(), request("b1", "backup", "orders"));
    site.gate.hold(2);
    host.plugins()[0].start(&backup).await.unwrap();
    site.gate.wait_until_holding();
    host.plugins()[0].cancel("b1").await.unwrap();
    site.gate.release();

    assert_eq!(site.run(&backup).await.state(), OperationState::Cancelled);
    assert_eq!(site.gate.transfers(), 2);
    assert_eq!(
        site.data.path().join("backups").read_dir().unwrap().count(),
        0
    );
}

#[test]
#[ignore = "needs clickhouse-server, Python with grpcio-tools, and openssl"]
fn the_example_passes_plugin_check_but_not_with_a_wrong_certificate() {
    let site = Site::start();
    let check = |authority: &Authority, server_name| {
        let mut command = celpack();
        command.args([
            "plugin",
            "check",
            &site.address,
            "--server-name",
            server_name,
        ]);
        command.arg("--tls").arg(authority.path("client"));
        command.args(["--operation", "backup", "--params"]);
        command
            .arg(r#"{"database": "default", "table": "orders", "backup": "check"}"#)
            .run()
    };
    let report = check(&site.authority, Authority::SERVER_NAME)
        .exits(0)
        .stdout;
    assert!(report.contains("pass  identity: a client with no certificate is refused"));
    assert!(
        report.contains("pass  operations: its end is final"),
        "{report}"
    );

    let refusal = check(&Authority::new(), Authority::SERVER_NAME)
        .exits(3)
        .stderr;
    assert!(refusal.contains("UnknownIssuer"), "{refusal}");
    let refusal = check(&site.authority, "another.plugins.svc")
        .exits(3)
        .stderr;
    assert!(refusal.contains("not valid for name"), "{refusal}");
}
