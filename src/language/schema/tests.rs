use serde_json::json;

use super::*;

fn at(root: &Schema, path: &str) -> Field {
    path.split('.')
        .fold(Field::present(root.clone()), |field, name| match name {
            "*" => Field::present(field.schema.element().unwrap()),
            _ => field
                .schema
                .field(name)
                .unwrap_or_else(|| panic!("no {name} in {path}")),
        })
}

fn crd(group: &str, kind: &str, plural: &str, spec: Value) -> Value {
    let schema = json!({"type": "object", "properties": {"spec": spec}});
    json!({"kind": "CustomResourceDefinition", "spec": {
        "group": group, "scope": "Cluster", "names": {"kind": kind, "plural": plural},
        "versions": [
            {"name": "v1alpha1"},
            {"name": "v1", "storage": true, "schema": {"openAPIV3Schema": schema}},
        ],
    }})
}

fn with_spec(spec: Value) -> Schema {
    let mut schemas = Schemas::new();
    schemas
        .add_crd(&crd("a.example", "Moose", "moose", spec))
        .unwrap();
    schemas.lookup("a.example/v1", "Moose").unwrap().unwrap()
}

#[test]
fn built_in_fields_have_their_types_and_presence() {
    let pod = Schemas::new().lookup("v1", "Pod").unwrap().unwrap();
    let cases = [
        ("metadata.name", Field::present(Schema::String)),
        ("metadata.deletionTimestamp", Field::optional(Schema::Time)),
        ("spec.priority", Field::optional(Schema::Int32)),
        (
            "spec.containers.*.resources.limits.memory",
            Field::optional(Schema::Quantity),
        ),
        (
            "spec.containers.*.livenessProbe.httpGet.port",
            Field::present(Schema::IntOrString),
        ),
        (
            "metadata.managedFields.*.fieldsV1.a.b",
            Field::optional(Schema::Any),
        ),
    ];
    for (path, expected) in cases {
        assert_eq!(at(&pod, path), expected, "{path}");
    }
    assert!(!at(&pod, "status").always_present);
    assert!(
        matches!(at(&pod, "spec.containers").schema, Schema::List(list) if list.keys == ["name"])
    );
    assert_eq!(pod.field("stat"), None);
}

#[test]
fn a_wildcard_stands_for_every_version() {
    let versions = Schemas::new().versions("autoscaling/*", "HorizontalPodAutoscaler");
    let has_metrics = |root: &Schema| at(root, "spec").schema.field("metrics").is_some();
    assert_eq!(
        versions
            .unwrap()
            .iter()
            .map(has_metrics)
            .collect::<Vec<_>>(),
        [true, false]
    );
}

#[test]
fn crd_fields_have_their_types_and_presence() {
    let root = with_spec(
        json!({"type": "object", "required": ["size", "nullable"], "properties": {
            "size": {"x-kubernetes-int-or-string": true, "pattern": "^[0-9]+(([KMGTPE]i)|[numkMGTPE])?$"},
            "nullable": {"type": "string", "format": "date-time", "nullable": true},
            "defaulted": {"type": "number", "default": 1},
            "open": {"type": "object", "x-kubernetes-preserve-unknown-fields": true,
                     "properties": {"known": {"type": "boolean"}}},
            "labels": {"type": "object", "additionalProperties": {"type": "string"}},
        }}),
    );
    let cases = [
        ("metadata.generation", Field::present(Schema::Int64)),
        ("metadata.namespace", Field::optional(Schema::String)),
        ("spec.size", Field::present(Schema::Quantity)),
        ("spec.nullable", Field::optional(Schema::Time)),
        ("spec.defaulted", Field::present(Schema::Number)),
        ("spec.open.known", Field::optional(Schema::Boolean)),
        ("spec.open.other", Field::optional(Schema::Any)),
        ("spec.labels.any", Field::optional(Schema::String)),
    ];
    for (path, expected) in cases {
        assert_eq!(at(&root, path), expected, "{path}");
    }
    assert_eq!(root.field("status"), None);
}

#[test]
fn plurals_come_from_the_table_a_crd_or_a_guess() {
    let mut schemas = Schemas::new();
    schemas
        .add_crd(&crd("a.example", "Moose", "moose", json!({})))
        .unwrap();
    let cases = [
        ("v1", "Endpoints", "endpoints", true, false),
        (
            "storage.k8s.io/*",
            "StorageClass",
            "storageclasses",
            false,
            false,
        ),
        ("a.example/v9", "Moose", "moose", false, false),
        ("b.example/v1", "Policy", "policies", true, true),
        ("b.example/v1", "Gateway", "gateways", true, true),
        ("b.example/v1", "Class", "classes", true, true),
    ];
    for (api_version, kind, plural, namespaced, guessed) in cases {
        let found = schemas.resource(api_version, kind).unwrap();
        assert_eq!(
            (&*found.plural, found.namespaced, found.guessed),
            (plural, namespaced, guessed)
        );
    }
}

#[test]
fn a_crd_cannot_widen_a_role() {
    let mut schemas = Schemas::new();
    for plural in ["*", "pods/exec", ""] {
        assert!(
            schemas
                .add_crd(&crd("a.example", "Moose", plural, json!({})))
                .is_err()
        );
    }
    schemas
        .add_crd(&crd("apps", "Moose", "deployments", json!({})))
        .unwrap();
    assert_eq!(
        schemas.resource("apps/v1", "Moose").unwrap().plural,
        "mooses"
    );
}

#[test]
fn a_file_is_parsed_only_for_a_kind_that_it_names() {
    let mut schemas = Schemas::new();
    schemas.add_crd_file(
        "good.json",
        crd("a.example", "Moose", "moose", json!({})).to_string(),
    );
    schemas.add_crd_file("broken.yaml", "kind: [Elk");
    assert!(schemas.lookup("a.example/*", "Moose").unwrap().is_some());
    let error = schemas.lookup("a.example/v1", "Elk").unwrap_err();
    assert_eq!(error.location().unwrap().file(), "broken.yaml");
}

#[test]
fn a_server_replaces_a_built_in_kind_and_may_refer_to_itself() {
    let reference =
        |name: &str| json!({"$ref": format!("#/components/schemas/io.k8s.api.apps.v1.{name}")});
    let mut schemas = Schemas::new();
    schemas.add_openapi(&json!({"components": {"schemas": {
        "io.k8s.api.apps.v1.Deployment": {
            "x-kubernetes-group-version-kind": [{"group": "apps", "version": "v1", "kind": "Deployment"}],
            "properties": {"spec": {"allOf": [reference("DeploymentSpec")]}},
        },
        "io.k8s.api.apps.v1.DeploymentSpec": {
            "properties": {"replicas": {"type": "integer"}, "newer": reference("DeploymentSpec")},
        },
    }}}));
    let root = schemas.lookup("apps/v1", "Deployment").unwrap().unwrap();
    assert_eq!(at(&root, "spec.newer.replicas").schema, Schema::Int64);
    assert_eq!(at(&root, "spec.newer.newer"), Field::optional(Schema::Any));
    assert!(at(&root, "spec.replicas").always_present);
    assert!(!schemas.resource("apps/v1", "Deployment").unwrap().guessed);
}

#[test]
fn the_scope_of_a_kind_follows_the_latest_crd() {
    let crd = |scope| {
        let names = serde_json::json!({"kind": "Widget", "plural": "widgets"});
        let spec = serde_json::json!({"group": "a.example", "scope": scope, "names": names, "versions": [{"name": "v1"}]});
        serde_json::json!({"kind": "CustomResourceDefinition", "spec": spec})
    };
    let mut schemas = Schemas::new();
    assert_eq!(schemas.is_namespaced("v1", "Node"), Some(false));
    assert_eq!(schemas.is_namespaced("a.example/v1", "Widget"), None);
    schemas.add_crd_file("broken.yaml", "{");
    schemas.add_crd_file("widgets.json", crd("Cluster").to_string());
    assert_eq!(schemas.is_namespaced("a.example/v2", "Widget"), Some(false));
    schemas.add_crd(&crd("Namespaced")).unwrap();
    assert_eq!(schemas.is_namespaced("a.example/v1", "Widget"), Some(true));
}
