//! What a real API server and controller manager make of it. No kubelet runs.

use celpack::ErrorKind;
use celpack::cluster::delivery::{Delivery, Extension, Mode};
use k8s_openapi::api::core::v1::PodTemplateSpec;
use kube::{CustomResource, CustomResourceExt};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::support::control_plane::{self, ControlPlane};
use crate::support::{Run, eventually};
use crate::{delivered, extension, modes, puller};

#[derive(CustomResource, Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[kube(group = "db.example", version = "v1", kind = "Database", namespaced)]
struct DatabaseSpec {
    packs: Vec<Extension>,
}

const NAMESPACE: &str = "restricted";

/// Admits only the pods for which `expression` holds.
fn require(plane: &ControlPlane, name: &str, expression: &str) {
    plane.apply(&format!(
        "
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {{name: {name}}}
spec:
  matchConstraints:
    resourceRules: [{{apiGroups: [''], apiVersions: [v1], resources: [pods], operations: [CREATE]}}]
  validations: [{{expression: '{expression}'}}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {{name: {name}}}
spec: {{policyName: {name}, validationActions: [Deny]}}
"
    ));
}

fn restricted_plane(flags: &str) -> ControlPlane {
    let plane = ControlPlane::start_with(flags);
    plane.run(&["create", "namespace", NAMESPACE]);
    plane.run(&[
        "label",
        "namespace",
        NAMESPACE,
        "pod-security.kubernetes.io/enforce=restricted",
    ]);
    plane
}

#[test]
#[ignore = "needs kube-apiserver and kube-controller-manager"]
fn a_server_with_image_volumes_takes_every_mode() {
    let plane = restricted_plane("--feature-gates=ImageVolume=true");
    plane.start_controller_manager();
    a_crd_embeds_the_list(&plane);
    for (name, mode) in ["mount", "pull", "copy"].into_iter().zip(modes()) {
        a_changed_list_rolls_the_pods(&plane, name, &Delivery::new("packs", "/packs", mode));
    }

    let runtime = tokio::runtime::Runtime::new().unwrap();
    let client = runtime.block_on(control_plane::client(&plane.kubeconfig()));
    let choose = || {
        runtime
            .block_on(Mode::choose(&client, NAMESPACE, puller()))
            .unwrap()
    };
    assert_eq!(choose(), Mode::ImageVolume);
    assert!(
        !plane
            .run(&["-n", NAMESPACE, "get", "pods"])
            .contains("probe")
    );

    // As OpenShift's restricted SCC does, to a user that it has not assigned.
    let no_user = "object.spec.containers.all(c, !c.?securityContext.?runAsUser.hasValue())";
    require(&plane, "assigned-users", no_user);
    let with_user = r#"--overrides={"spec": {"containers": [{"name": "a", "image": "a", "securityContext": {"runAsUser": 1}}]}}"#;
    eventually("the policy", || {
        let run = ["run", "a", "--image=a", "--dry-run=server", with_user];
        let refusal = plane.kubectl().args(run).run().stderr;
        refusal.contains("assigned-users").then_some(())
    });
    assert_eq!(choose(), Mode::ImageVolume);

    require(
        &plane,
        "no-image-volumes",
        "object.spec.volumes.all(v, !has(v.image))",
    );
    eventually("the policy", || {
        (choose() == Mode::Pull(puller())).then_some(())
    });
}

#[tokio::test]
#[ignore = "needs kube-apiserver"]
async fn a_server_without_image_volumes_gets_init_containers() {
    let plane = restricted_plane("--feature-gates=ImageVolume=false");
    let admin = control_plane::client(&plane.kubeconfig()).await;
    let mode = Mode::choose(&admin, NAMESPACE, puller()).await;
    assert_eq!(mode, Ok(Mode::Pull(puller())));

    plane.run(&["create", "serviceaccount", "nobody"]);
    let nobody = control_plane::client(&plane.kubeconfig_of("default", "nobody")).await;
    let error = Mode::choose(&nobody, NAMESPACE, puller())
        .await
        .unwrap_err();
    assert!(
        error.message().contains("cannot create resource \"pods\""),
        "{error}"
    );

    let astray = Mode::choose(&admin, "a/../default", puller()).await;
    assert!(astray.unwrap_err().message().contains("cannot be the name"));

    drop(plane);
    let error = Mode::choose(&admin, NAMESPACE, puller()).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Retry);
}

fn a_crd_embeds_the_list(plane: &ControlPlane) {
    plane.apply(&json!(Database::crd()).to_string());
    let create = |packs| {
        let database = json!(Database::new("shop", DatabaseSpec { packs }));
        plane
            .kubectl()
            .args(["apply", "-f", "-"])
            .feed(database.to_string())
    };

    let digest = celpack::files::Digest::of("").to_string();
    let packs = vec![
        extension("a", "1")
            .with_folder("/lib")
            .with_content_digest(digest),
    ];
    eventually("the CRD", || {
        (create(packs.clone()).code == 0).then_some(())
    });
    assert_eq!(
        plane.get("default", "database/shop")["spec"]["packs"],
        json!(packs)
    );

    let refusal = create(vec![Extension::new("a", "registry.example/a:latest")]).exits(1);
    assert!(
        refusal.stderr.contains("spec.packs[0].image"),
        "{refusal:?}"
    );
}

fn a_changed_list_rolls_the_pods(plane: &ControlPlane, name: &str, delivery: &Delivery) {
    let deploy = |template: &PodTemplateSpec| {
        let (labels, mut template) = (json!({ "app": name }), json!(template));
        template["metadata"]["labels"] = labels.clone();
        // With room to surge, each ReplicaSet gets its pod although none ever becomes ready.
        let strategy = json!({"rollingUpdate": {"maxSurge": 5}});
        let spec = json!({"selector": {"matchLabels": labels}, "strategy": strategy, "template": template});
        let metadata = json!({"namespace": NAMESPACE, "name": name});
        let deployment = json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec});
        plane.apply(&deployment.to_string());
        plane.get(NAMESPACE, &format!("deployment/{name}"))
    };
    let list = |kind| {
        let listed = plane.run(&[
            "-n",
            NAMESPACE,
            "get",
            kind,
            "-ojson",
            &format!("-lapp={name}"),
        ]);
        listed.parse::<Value>().unwrap()["items"]
            .as_array()
            .unwrap()
            .clone()
    };

    let lists = [
        vec![extension("a", "1"), extension("b", "1")],
        vec![extension("a", "2"), extension("b", "1")],
        vec![extension("a", "2")],
    ];
    for (earlier, extensions) in lists.iter().enumerate() {
        let stored = deploy(&delivered(delivery, extensions))["spec"]["template"].take();
        let stored: PodTemplateSpec = serde_json::from_value(stored).unwrap();
        let mut again = stored.clone();
        delivery.apply(extensions, &mut again).unwrap();
        assert_eq!(again, stored, "the edit undoes the server's defaults");

        // Pod Security only warns about a Deployment. It is the pod that has to be admitted.
        let spec = json!(stored.spec);
        let has_it = |pod: &Value| {
            ["volumes", "initContainers"]
                .iter()
                .all(|it| pod["spec"][it] == spec[it])
        };
        eventually("the new pod", || {
            list("pods").iter().any(has_it).then_some(())
        });
        assert_eq!(list("replicasets").len(), earlier + 1);
        assert!(
            extensions
                .iter()
                .all(|it| spec.to_string().contains(it.image()))
        );
    }
}
