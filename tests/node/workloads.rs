//! Deployments of busybox, in the namespace `default`.

use serde_json::{Map, Value, json};

/// The fields that replace those of a healthy container or pod.
pub(crate) type Fields = Map<String, Value>;

/// One pod, whose container `app` is a web server unless `container` says otherwise.
pub(crate) fn deployment(name: &str, container: &Fields, pod: &Fields) -> Value {
    let with = |fields: &Fields, mut object: Value| {
        object.as_object_mut().unwrap().extend(fields.clone());
        object
    };
    let healthy = json!({
        "name": "app",
        "image": "busybox",
        "imagePullPolicy": "IfNotPresent",
        "command": ["httpd", "-f"],
        "ports": [{"containerPort": 80}],
    });
    let spec = json!({
        "containers": [with(container, healthy)],
        "automountServiceAccountToken": false,
        "terminationGracePeriodSeconds": 1,
    });
    json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": name},
        "spec": {
            "selector": {"matchLabels": {"app": name}},
            "template": {"metadata": {"labels": {"app": name}}, "spec": with(pod, spec)},
        },
    })
}
