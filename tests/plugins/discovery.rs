//! Discovery and rotation, through a real kube-apiserver, with the least rights that suffice.

use std::fs;

use celpack::ErrorKind;
use celpack::plugin::{Endpoint, Plugin};
use serde_json::json;
use tokio::runtime::Runtime;

use crate::clickhouse::{ClickHouse, example};
use crate::harness::{Authority, free_address, host, try_host};
use crate::support::control_plane::{self, ControlPlane};
use crate::support::{Run, eventually, repo};

const RIGHTS: &str = "
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: plugins, namespace: NAMESPACE}
rules:
  - {apiGroups: [''], resources: [services], verbs: [list, watch]}
  - {apiGroups: [''], resources: [secrets], verbs: [list, watch], resourceNames: [clickhouse-plugin-client]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: plugins, namespace: NAMESPACE}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: plugins}
subjects: [{kind: ServiceAccount, namespace: default, name: operator}]
";

/// A Service for a plugin that runs outside the cluster.
fn external(namespace: &str, address: &str) -> String {
    let (host, port) = address.split_once(':').unwrap();
    format!(
        "apiVersion: v1\nkind: Service\n\
         metadata: {{name: external, namespace: {namespace}, \
           labels: {{celpack.dev/plugin: clickhouse}}, annotations: {{\
           celpack.dev/plugin-client-secret: clickhouse-plugin-client, \
           celpack.dev/plugin-server-name: {}}}}}\n\
         spec: {{type: ExternalName, externalName: '{host}', ports: [{{port: {port}}}]}}",
        Authority::SERVER_NAME
    )
}

fn store_secret(plane: &ControlPlane, authority: &Authority) {
    let files = format!("--from-file={}", authority.path("client").display());
    let mut create = plane.kubectl();
    create.args([
        "-n",
        "plugins",
        "create",
        "secret",
        "generic",
        "clickhouse-plugin-client",
    ]);
    plane.apply(
        &create
            .args([&files, "--dry-run=client", "-oyaml"])
            .run()
            .exits(0)
            .stdout,
    );
}

#[test]
#[ignore = "needs kube-apiserver, clickhouse-server, Python with grpcio-tools, and openssl"]
fn a_plugin_follows_its_service_and_its_secret() {
    let (clickhouse, plane) = (ClickHouse::start(), ControlPlane::start());
    let (first, second, address) = (Authority::new(), Authority::new(), free_address());
    let tls = first.path("server");
    let _plugin = example(
        &address,
        &clickhouse.address,
        &first.path("data"),
        Some(&tls),
    );

    plane.run(&["create", "serviceaccount", "operator"]);
    for namespace in ["plugins", "more", "unwatched"] {
        plane.run(&["create", "namespace", namespace]);
        plane.apply(&RIGHTS.replace("NAMESPACE", namespace));
    }
    let runtime = Runtime::new().unwrap();
    let kubeconfig = plane.kubeconfig_of("default", "operator");
    let client = runtime.block_on(control_plane::client(&kubeconfig));
    let discover = |namespaces: &[&str], address: Option<&str>| {
        let enabled = json!([{"name": "clickhouse", "address": address}]);
        let host = try_host(json!({"namespaces": namespaces, "enabled": enabled})).unwrap();
        let task = runtime.spawn(host.clone().discover(client.clone()));
        (host.plugins()[0].clone(), task)
    };
    let reaches = |plugin: &Plugin, state: &str| {
        eventually(state, || {
            let probed = runtime.block_on(plugin.probe());
            let now = probed.map_or_else(|error| error.to_string(), |()| "healthy".into());
            now.contains(state).then_some(())
        });
    };

    reaches(&discover(&["kube-system"], None).0, "services is forbidden");

    // The example's own manifests, dialled at the admin's address, as through a port-forward.
    plane.apply(&external("unwatched", &address));
    let (plugin, task) = discover(&["plugins", "more"], Some(&address));
    reaches(&plugin, "no Service offers it");
    let manifests = repo("examples/clickhouse-plugin/deploy.yaml");
    plane.run(&["-n", "plugins", "apply", "-f", manifests.to_str().unwrap()]);
    reaches(
        &plugin,
        "the Secret plugins/clickhouse-plugin-client: it does not exist",
    );
    store_secret(&plane, &first);
    reaches(&plugin, "healthy");

    plane.apply(&external("more", &address));
    reaches(
        &plugin,
        "both the Services more/external and plugins/clickhouse-plugin",
    );
    plane.run(&["-n", "more", "delete", "service", "external"]);
    reaches(&plugin, "healthy");
    plane.run(&["-n", "plugins", "delete", "service", "clickhouse-plugin"]);
    reaches(&plugin, "no Service offers it");

    // An endpoint from the operator outranks discovery, which still has nothing.
    let entered = runtime.enter();
    plugin
        .connect(Endpoint::new(&address, first.tls(&first)).unwrap())
        .unwrap();
    drop(entered);
    reaches(&plugin, "healthy");
    task.abort();

    // With no address from the admin, and through a rotation of every certificate.
    plane.apply(&external("plugins", &address));
    let (plugin, _) = discover(&["plugins"], None);
    reaches(&plugin, "healthy");
    plane.restart_api_server();
    runtime.block_on(plugin.probe()).unwrap();
    store_secret(&plane, &second);
    reaches(&plugin, "UnknownIssuer");
    for file in ["ca.crt", "tls.crt", "tls.key"] {
        fs::copy(second.path("server").join(file), tls.join(file)).unwrap();
    }
    reaches(&plugin, "healthy");
    plane.run(&[
        "-n",
        "plugins",
        "delete",
        "secret",
        "clickhouse-plugin-client",
    ]);
    reaches(&plugin, "it does not exist");
}

#[tokio::test]
#[ignore = "needs Python with grpcio-tools, and openssl"]
async fn each_side_refuses_the_other_s_wrong_certificate() {
    let (ours, theirs, address) = (Authority::new(), Authority::new(), free_address());
    let tls = ours.path("server");
    let _plugin = example(&address, &free_address(), &ours.path("data"), Some(&tls));

    let host = host(json!([{"name": "clickhouse", "timeout": "2m"}]));
    let describe = async |tls| {
        let plugin = &host.plugins()[0];
        plugin
            .connect(Endpoint::new(&address, tls).unwrap())
            .unwrap();
        plugin.describe().await
    };
    assert_eq!(
        describe(theirs.tls(&ours)).await.unwrap_err().kind(),
        ErrorKind::Untrusted
    );
    describe(ours.tls(&theirs)).await.unwrap_err();
    assert_eq!(describe(ours.tls(&ours)).await.unwrap().version(), "1.0.0");
}
