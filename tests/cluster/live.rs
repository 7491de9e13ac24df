//! Reading a real API server. The checks share one, since it is slow to start.

use std::fs;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Mutex;
use std::time::SystemTime;

use celpack::cluster::api::Cluster;
use celpack::object::Object;
use futures_util::FutureExt;
use serde_json::{Value, json};

use crate::harness::{
    Pack, assert_no_errors, assert_one_error, curl, detection, entries, found, marked,
    pods_and_services, text,
};
use crate::logs;
use crate::support::control_plane::{ControlPlane, client};
use crate::support::{Run, celpack, eventually};

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs etcd, kube-apiserver and unshare"]
async fn a_real_api_server_is_read_in_full_or_the_gap_is_named() {
    // Without its cache, the server pages from etcd, where a compaction ends a continue token.
    let plane = &ControlPlane::start_with("--watch-cache=false");
    populate(plane);
    namespaces_bound_a_scan(plane);
    an_expired_continue_token_starts_the_list_again(plane).await;
    a_forbidden_kind_is_not_an_absent_one(plane);
    a_pod_s_own_credentials_are_used(plane);
    metadata_alone_keeps_the_kind(plane);
    a_kind_is_seen_as_soon_as_it_is_installed(plane).await;
    each_object_is_reported_once_whatever_its_versions(plane);
    generic_rules_skip_what_no_role_could_name(plane);
    an_item_that_is_too_deep_does_not_lose_its_list(plane);
    a_broken_aggregated_api_loses_only_its_own_group(plane);
    logs::are_read_redacted_and_need_their_role(plane);
}

fn object(api_version: &str, kind: &str, namespace: &str, name: &str, spec: Value) -> Value {
    let metadata = json!({"namespace": namespace, "name": name, "labels": {"broken": "yes"}});
    json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec})
}

/// In `shop`, five marked Pods and a marked Service that selects them. In `default`, one Pod.
fn populate(plane: &ControlPlane) {
    plane.run(&["create", "namespace", "shop"]);
    plane.run(&["label", "namespace", "shop", "broken=yes"]);
    let spec = json!({"containers": [{"name": "app", "image": "app"}]});
    let pod = |namespace, name: &str| object("v1", "Pod", namespace, name, spec.clone());
    let mut items = Vec::from_iter((1..=5).map(|n| pod("shop", &format!("web-{n}"))));
    let spec = json!({"selector": {"broken": "yes"}, "ports": [{"port": 80}]});
    items.push(object("v1", "Service", "shop", "web", spec));
    items.push(pod("default", "stray"));
    plane.apply(&json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string());
}

/// The kubeconfig of an account that may only list `resource`, and only in `namespace`.
pub(crate) fn account(plane: &ControlPlane, namespace: &str, resource: &str) -> PathBuf {
    let create = |args: &[&str]| plane.run(&[&["-n", namespace, "create"], args].concat());
    let subject = format!("{namespace}:{resource}");
    create(&["serviceaccount", resource]);
    create(&["role", resource, "--verb=list", "--resource", resource]);
    let binding = ["--role", resource, "--serviceaccount", &subject];
    create(&[&["rolebinding", resource], &binding[..]].concat());
    let kubeconfig = plane.kubeconfig_of(namespace, resource);
    eventually("the role", || {
        let mut kubectl = plane.kubectl();
        kubectl.env("KUBECONFIG", &kubeconfig);
        (kubectl.args(["-n", namespace, "get", resource]).run().code == 0).then_some(())
    });
    kubeconfig
}

fn namespaces_bound_a_scan(plane: &ControlPlane) {
    let pack = Pack::new(&[&marked("pod", "v1 Pod"), &marked("ns", "v1 Namespace")]);
    let scan = |args: &[&str]| pack.scan(&plane.kubeconfig()).args(args).run();

    let report = scan(&[]).exits(1).json();
    assert_eq!(found(&report), ["t/pod stray"]);
    let why = "a scan of one namespace leaves out v1 Namespace";
    assert_eq!(report["skipped"], json!([{"rule": "t/ns", "why": why}]));

    assert_eq!(found(&scan(&["-n", "shop"]).json()).len(), 5);
    let report = scan(&["-A", "--chunk-size=2"]).json();
    assert_eq!(found(&report).len(), 7);
    assert_eq!(report["skipped"], json!([]));

    scan(&["-n", "kube-public"]).exits(0);
    let misspelt = scan(&["-n", "shpo"]).exits(2);
    assert!(misspelt.stderr.contains("no namespace `shpo`"));
}

async fn an_expired_continue_token_starts_the_list_again(plane: &ControlPlane) {
    let cluster = Cluster::new(client(&plane.kubeconfig()).await);
    let cluster = cluster.with_page_size(NonZeroU32::new(2).unwrap());
    let catalog = Pack::new(&[&marked("pod", "v1 Pod")]).catalog();
    let counts = Mutex::new(Vec::new());
    let scan = cluster.scan(&catalog, SystemTime::now());
    let scan = celpack::internal::with_progress(scan, |progress| {
        let mut counts = counts.lock().unwrap();
        counts.push(progress.objects);
        counts.dedup();
        if *counts == [0, 2] {
            compact_etcd(plane);
        }
    });
    // Only a future that is `Send` can be boxed so, and an operator needs to spawn it.
    let report = scan.run(&()).boxed().await.unwrap();
    assert_eq!((report.findings().len(), report.errors()), (6, &[][..]));
    assert_eq!(*counts.lock().unwrap(), [0, 2, 0, 6]);
}

fn compact_etcd(plane: &ControlPlane) {
    plane.run(&["create", "configmap", "moves-the-revision"]);
    let newest = plane.get("default", "configmap/moves-the-revision");
    let revision = json!({"revision": newest["metadata"]["resourceVersion"]});
    let server = fs::read_to_string(plane.path("server")).unwrap();
    let port: u16 = server.trim().rsplit(':').next().unwrap().parse().unwrap();
    let mut compact = curl(&format!("http://127.0.0.1:{}/v3/kv/compaction", port + 1));
    compact.args(["-d", &revision.to_string()]).run().exits(0);
}

/// The files and variables are as a kubelet gives them, in a mount namespace of the test's own.
fn a_pod_s_own_credentials_are_used(plane: &ControlPlane) {
    const POD: &str = r#"mount -t tmpfs tmpfs /var/run
        mkdir -p /var/run/secrets/kubernetes.io
        cp -R "$0" /var/run/secrets/kubernetes.io/serviceaccount
        exec "$@""#;
    let (files, pack) = (
        plane.path("serviceaccount"),
        Pack::new(&[&marked("pod", "v1 Pod")]),
    );
    let kubeconfig = fs::read_to_string(account(plane, "default", "pods")).unwrap();
    let token = kubeconfig.split("token: \"").nth(1).unwrap();
    fs::create_dir(&files).unwrap();
    fs::write(files.join("token"), token.split('"').next().unwrap()).unwrap();
    fs::write(files.join("namespace"), "default").unwrap();
    fs::copy(plane.path("ca.crt"), files.join("ca.crt")).unwrap();
    let server = fs::read_to_string(plane.path("server")).unwrap();

    let mut pod = Command::new("unshare");
    pod.env_clear()
        .env("HOME", "/nonexistent")
        .env("PATH", "/usr/bin:/bin");
    pod.env("KUBERNETES_SERVICE_HOST", "127.0.0.1");
    pod.env(
        "KUBERNETES_SERVICE_PORT",
        server.trim().rsplit(':').next().unwrap(),
    );
    pod.args(["--map-root-user", "--mount", "sh", "-ec", POD])
        .arg(files);
    pod.arg(celpack().get_program());
    pod.args(["scan", "--cluster", "-o", "json", "--pack"])
        .arg(pack.path());
    assert_eq!(found(&pod.run().exits(1).json()), ["t/pod stray"]);
}

fn a_forbidden_kind_is_not_an_absent_one(plane: &ControlPlane) {
    let (pack, kubeconfig) = (pods_and_services(), account(plane, "shop", "services"));
    let report = pack.scan(&kubeconfig).args(["-n", "shop"]).run().json();
    assert_eq!(found(&report), ["t/service web"]);
    assert_one_error(&report, "cannot list pods (v1 Pod): forbidden");
}

fn metadata_alone_keeps_the_kind(plane: &ControlPlane) {
    plane.run(&["create", "secret", "generic", "tls", "--from-literal=k=v"]);
    plane.run(&["label", "secret", "tls", "broken=yes"]);
    let pack = Pack::new(&[&marked("secret", "v1 Secret")]);
    let report = pack.scan(&plane.kubeconfig()).run().json();
    assert_eq!(found(&report), ["t/secret tls"]);
    assert_eq!(report["findings"][0]["object"]["kind"], "Secret");
}

/// One `Cluster` lives as long as its operator, and must not remember that a kind was not served.
async fn a_kind_is_seen_as_soon_as_it_is_installed(plane: &ControlPlane) {
    let cluster = Cluster::new(client(&plane.kubeconfig()).await);
    let pack = Pack::new(&[
        "kind: Query\nname: all\nlist: {apiVersion: example.com/*, kind: Widget}",
        &detection("alone", "v1 Pod", "with: {all: all}\nwhen: all == []"),
    ]);
    let pod = [Object::from_value(&plane.get("shop", "pod/web-1")).unwrap()];
    let catalog = pack.catalog();
    let report = catalog.examine(&pod, &cluster, SystemTime::now()).await;
    assert_eq!(report.findings().len(), 1);

    install_widgets(plane);
    let report = catalog.examine(&pod, &cluster, SystemTime::now()).await;
    assert_eq!((report.findings().len(), report.errors()), (0, &[][..]));
}

/// Widgets are served as `v1`, which is preferred, and as `v1beta1`. There is one, `shop/gear`.
fn install_widgets(plane: &ControlPlane) {
    let schema = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let version = |name| json!({"name": name, "served": true, "storage": name == "v1", "schema": {"openAPIV3Schema": schema}});
    let spec = json!({
        "group": "example.com", "scope": "Namespaced", "versions": [version("v1beta1"), version("v1")],
        "names": {"kind": "Widget", "plural": "widgets"},
    });
    let (api_version, kind) = ("apiextensions.k8s.io/v1", "CustomResourceDefinition");
    plane.apply(&object(api_version, kind, "", "widgets.example.com", spec).to_string());
    eventually("discovery", || {
        let index = plane.run(&["api-versions"]);
        index.contains("example.com/v1beta1").then_some(())
    });
    plane.apply(&object("example.com/v1", "Widget", "shop", "gear", json!({})).to_string());
}

fn each_object_is_reported_once_whatever_its_versions(plane: &ControlPlane) {
    let any = marked("any", "example.com/* Widget");
    let [old, new, unserved] = ["v1beta1", "v1", "v2"]
        .map(|version| marked(version, &format!("example.com/{version} Widget")));
    let scan = |rules: &[&str]| {
        let pack = Pack::new(rules);
        pack.scan(&plane.kubeconfig()).arg("-A").run().json()
    };

    let report = scan(&[&any, &marked("generic", "* *")]);
    assert_eq!(found(&report), ["t/any gear", "t/generic gear"]);
    let object = &report["findings"][0]["object"];
    assert_eq!(object["apiVersion"], "example.com/v1");

    let report = scan(&[&any, &old, &new, &unserved]);
    let expected = ["t/any gear", "t/v1 gear", "t/v1beta1 gear"];
    assert_eq!(found(&report), expected);
    assert_eq!(report["objects"], 1);
    let why = "the cluster serves example.com/v1 Widget, not example.com/v2 Widget";
    assert_eq!(report["skipped"], json!([{"rule": "t/v2", "why": why}]));
}

fn generic_rules_skip_what_no_role_could_name(plane: &ControlPlane) {
    let kubeconfig = plane.kubeconfig_of("shop", "services");
    let generic = Pack::new(&[&marked("a", "* *"), &marked("b", "* *")]);
    let report = generic.scan(&kubeconfig).arg("-A").run().exits(0).json();
    let is_it = |entry: &Value| text(&entry["why"]).contains("example.com/v1 Widget");
    let skipped = entries(&report, "skipped");
    assert!(matches!(skipped, [it] if is_it(it)), "{report:#}");

    let named = Pack::new(&[&marked("a", "* *"), &marked("b", "example.com/* Widget")]);
    let report = named.scan(&kubeconfig).arg("-A").run().exits(4).json();
    assert_one_error(&report, "(example.com/v1 Widget): forbidden");
}

fn an_item_that_is_too_deep_does_not_lose_its_list(plane: &ControlPlane) {
    let deep = (0..200).fold(json!(1), |inner, _| json!({ "a": inner }));
    let widget = object("example.com/v1", "Widget", "shop", "abyss", deep).to_string();
    let mut create = plane.kubectl();
    create.args(["create", "-f", "-"]).feed(widget).exits(0);

    let pack = Pack::new(&[&detection("any", "* *", "when: has(object.spec)")]);
    let report = pack.scan(&plane.kubeconfig()).arg("-A").run().json();
    assert_eq!(found(&report), ["t/any gear"]);
    assert_one_error(&report, "an item is unreadable: shop/abyss");
    plane.run(&["-n", "shop", "delete", "widget", "abyss"]);
}

fn a_broken_aggregated_api_loses_only_its_own_group(plane: &ControlPlane) {
    let spec = json!({
        "group": "gauges.example.com", "version": "v1", "groupPriorityMinimum": 1, "versionPriority": 1,
        "service": {"namespace": "shop", "name": "missing"}, "insecureSkipTLSVerify": true,
    });
    let (api_version, name) = ("apiregistration.k8s.io/v1", "v1.gauges.example.com");
    plane.apply(&object(api_version, "APIService", "", name, spec).to_string());
    let pack = Pack::new(&[
        "kind: Query\nname: all\nlist: {apiVersion: gauges.example.com/v1, kind: Gauge}",
        &detection("alone", "v1 Pod", "with: {all: all}\nwhen: all == []"),
        &marked("generic", "* *"),
    ]);
    let report = eventually("the APIService to be registered", || {
        let report = pack.scan(&plane.kubeconfig()).arg("-A").run().json();
        (!entries(&report, "errors").is_empty()).then_some(report)
    });
    assert_eq!(found(&report), ["t/generic gear"]);
    assert_one_error(&report, "cannot discover gauges.example.com/v1");

    let indifferent = pods_and_services();
    assert_no_errors(&indifferent.scan(&plane.kubeconfig()).run().json());
}
