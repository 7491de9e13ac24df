//! Discovery and rotation, through a real kube-apiserver, with the least rights that suffice.

use std::fs;

use celpack::ErrorKind;
use celpack::plugin::{Endpoint, Host, Plugin};
use serde_json::json;
use tokio::runtime::Runtime;

use crate::clickhouse::{ClickHouse, example};
use crate::harness::{Authority, config, follow, free_address, host};
use crate::support::control_plane::{self, ControlPlane};
use crate::support::{Run, celpack, eventually, repo};

/// Applies what `celpack rbac` prints for the plugin in these namespaces.
fn grant(plane: &ControlPlane, namespaces: &[&str]) {
    let plugins = json!({"namespaces": namespaces, "enabled": [{"name": "clickhouse"}]});
    let config = json!({"apiVersion": "celpack.dev/v1", "kind": "Config", "plugins": plugins});
    fs::write(plane.path("celpack.yaml"), config.to_string()).unwrap();
    let mut rbac = celpack();
    rbac.args(["rbac", "--service-account=default:operator", "--config"]);
    plane.apply(&rbac.arg(plane.path("celpack.yaml")).run().exits(0).stdout);
}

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
    let namespaces = ["plugins", "more", "unwatched"];
    for namespace in namespaces {
        plane.run(&["create", "namespace", namespace]);
    }
    grant(&plane, &namespaces);
    let runtime = Runtime::new().unwrap();
    let kubeconfig = plane.kubeconfig_of("default", "operator");
    let client = runtime.block_on(control_plane::client(&kubeconfig));
    let (handle, reloader) = follow(config(json!({})));
    let host = Host::new(handle);
    runtime.spawn(host.clone().discover(client));
    let discover = |namespaces: &[&str], address: Option<&str>| {
        let enabled = json!([{"name": "clickhouse", "address": address}]);
        let config = config(json!({"namespaces": namespaces, "enabled": enabled}));
        runtime.block_on(reloader.replace(config)).unwrap();
        host.plugin("clickhouse").unwrap()
    };
    let reaches = |plugin: &Plugin, state: &str| {
        eventually(state, || {
            let probed = runtime.block_on(plugin.probe());
            let now = probed.map_or_else(|error| error.to_string(), |()| "healthy".into());
            now.contains(state).then_some(())
        });
    };

    reaches(&discover(&["kube-system"], None), "services is forbidden");

    // The example's own manifests, dialled at the admin's address, as through a port-forward.
    plane.apply(&external("unwatched", &address));
    let plugin = discover(&["plugins", "more"], Some(&address));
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
    let rival = |n| external("more", &address).replace("name: external", &format!("name: r{n}"));
    plane.apply(&Vec::from_iter((0..20).map(rival)).join("\n---\n"));
    reaches(&plugin, "more than 16 Services in one namespace");
    plane.run(&["-n", "more", "delete", "services", "--all"]);
    reaches(&plugin, "healthy");
    plane.run(&["-n", "plugins", "delete", "service", "clickhouse-plugin"]);
    reaches(&plugin, "no Service offers it");

    // With no address from the admin, and through a rotation of every certificate.
    plane.apply(&external("plugins", &address));
    let plugin = discover(&["plugins"], None);
    reaches(&plugin, "healthy");
    let withdrawn = runtime.block_on(discover(&["more"], None).probe());
    assert_eq!(withdrawn.unwrap_err().kind(), ErrorKind::Retry);
    reaches(&plugin, "no Service offers it");
    reaches(&discover(&["plugins"], None), "healthy");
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

    // An endpoint from the operator outranks discovery, which still has nothing.
    let endpoint = Endpoint::new(&address, second.tls(&second)).unwrap();
    host.connect("clickhouse", endpoint).unwrap();
    reaches(&plugin, "healthy");

    let other_secrets =
        "auth can-i list secrets -n plugins --as=system:serviceaccount:default:operator";
    plane
        .kubectl()
        .args(other_secrets.split(' '))
        .run()
        .exits(1);
}

#[tokio::test]
#[ignore = "needs Python with grpcio-tools, and openssl"]
async fn each_side_refuses_the_other_s_wrong_certificate() {
    let (ours, theirs, address) = (Authority::new(), Authority::new(), free_address());
    let tls = ours.path("server");
    let _plugin = example(&address, &free_address(), &ours.path("data"), Some(&tls));

    let host = host(json!([{"name": "clickhouse", "timeout": "2m"}]));
    let describe = async |tls| {
        let endpoint = Endpoint::new(&address, tls).unwrap();
        host.connect("clickhouse", endpoint).unwrap();
        host.plugins()[0].describe().await
    };
    assert_eq!(
        describe(theirs.tls(&ours)).await.unwrap_err().kind(),
        ErrorKind::Untrusted
    );
    describe(ours.tls(&theirs)).await.unwrap_err();
    assert_eq!(describe(ours.tls(&ours)).await.unwrap().version(), "1.0.0");
}
