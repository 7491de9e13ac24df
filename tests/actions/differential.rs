//! Seeded patches, judged three times: by a model in this file, by the library, and by the server.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use celpack::action::{Plan, Reason, Refusal};
use celpack::catalog::Catalog;
use celpack::object::Object;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{RngSeed, TestRunner};
use serde_json::{Value, json};
use tokio::runtime::Handle;
use tokio::task::block_in_place;

use crate::world::{Api, Packs, World, deployment};

/// Histories for each action, each of up to `MAX_ROUNDS` changes.
const HISTORIES: u32 = 6;
const MAX_ROUNDS: usize = 5;
const MI: i64 = 1 << 20;

const DEPLOYMENT: Kind = Kind {
    resource: "{apiVersion: apps/v1, kind: Deployment}",
    url: "/apis/apps/v1/namespaces/diff/deployments/web",
};
const DAEMON_SET: Kind = Kind {
    resource: "{apiVersion: apps/v1, kind: DaemonSet}",
    url: "/apis/apps/v1/namespaces/diff/daemonsets/web",
};
const AUTOSCALER: Kind = Kind {
    resource: "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler}",
    url: "/apis/autoscaling/v2/namespaces/diff/horizontalpodautoscalers/web",
};
const WIDGET: Kind = Kind {
    resource: "{apiVersion: example.test/v1, kind: Widget}",
    url: "/apis/example.test/v1/namespaces/diff/widgets/w",
};
const WIDGET_V2: Kind = Kind {
    resource: "{apiVersion: example.test/v2, kind: Widget}",
    url: "/apis/example.test/v2/namespaces/diff/widgets/w",
};
const OCTOPUS: Kind = Kind {
    resource: "{apiVersion: example.test/v1, kind: Octopus, plural: octopi}",
    url: "/apis/example.test/v1/octopi/o",
};

#[derive(Clone, Copy)]
struct Kind {
    resource: &'static str,
    url: &'static str,
}

/// One action, and where its field is when `$key` is `app` and `$port` is 443.
struct Case {
    kind: Kind,
    path: &'static str,
    pointer: &'static str,
    model: Model,
    irreversible: bool,
}

#[derive(Clone, Copy)]
enum Model {
    Integer {
        min: i64,
        max: i64,
        step: i64,
        default: Option<i64>,
    },
    /// In bytes, with the factor in hundredths.
    Quantity {
        min: i64,
        max: i64,
        factor: i64,
    },
    Boolean,
    /// The last value is valid, but not granted.
    Enum(&'static [&'static str]),
    /// As for `Enum`.
    Annotation(&'static [&'static str]),
    Stamp,
}

/// Picks a value, given the old one.
#[derive(Clone, Copy, Debug)]
struct Move {
    edge: Index,
    nudge: i64,
    in_whole_units: bool,
}

#[derive(Clone, Copy, Debug)]
struct Round {
    /// Somebody else leaves the field anywhere, also out of bounds.
    meddling: Option<Move>,
    change: Move,
    /// Picks what is tampered with.
    trick: Index,
}

fn histories() -> impl Strategy<Value = Vec<Round>> {
    let moves = || {
        let parts = (any::<Index>(), -1..=1_i64, proptest::bool::weighted(0.3));
        parts.prop_map(|(edge, nudge, in_whole_units)| Move {
            edge,
            nudge,
            in_whole_units,
        })
    };
    let parts = (
        proptest::option::weighted(0.25, moves()),
        moves(),
        any::<Index>(),
    );
    let rounds = parts.prop_map(|(meddling, change, trick)| Round {
        meddling,
        change,
        trick,
    });
    vec(rounds, 1..=MAX_ROUNDS)
}

#[rustfmt::skip]
fn cases() -> Vec<Case> {
    let case = |kind, path, pointer, model| Case { kind, path, pointer, model, irreversible: false };
    let one_way = |case| Case { irreversible: true, ..case };
    let integer = |min, max, step, default| Model::Integer { min, max, step, default };
    let quantity = |factor| Model::Quantity { min: 64 * MI, max: 4096 * MI, factor };
    let restart = r#"spec.template.metadata.annotations["kubectl.kubernetes.io/restartedAt"]"#;
    let restarted = "/spec/template/metadata/annotations/kubectl.kubernetes.io~1restartedAt";
    vec![
        case(DEPLOYMENT, "spec.replicas", "/spec/replicas", integer(2, 10, 3, None)),
        case(DEPLOYMENT, "spec.minReadySeconds", "/spec/minReadySeconds", integer(0, 6, 4, Some(0))),
        case(DEPLOYMENT, "spec.paused", "/spec/paused", Model::Boolean),
        case(DEPLOYMENT, "spec.template.spec.containers[name=$key].resources.limits.memory", "/spec/template/spec/containers/1/resources/limits/memory", quantity(150)),
        case(DEPLOYMENT, "spec.template.spec.dnsPolicy", "/spec/template/spec/dnsPolicy", Model::Enum(&["ClusterFirst", "Default", "ClusterFirstWithHostNet"])),
        case(DEPLOYMENT, restart, restarted, Model::Stamp),
        case(DAEMON_SET, restart, restarted, Model::Stamp),
        case(AUTOSCALER, "spec.maxReplicas", "/spec/maxReplicas", integer(4, 30, 5, None)),
        case(WIDGET, "spec.scale.max", "/spec/scale/max", integer(-5, 20, 6, Some(10))),
        case(WIDGET, "spec.pools[name=$key].ports[port=$port].weight", "/spec/pools/1/ports/1/weight", integer(1, 9, 2, None)),
        case(WIDGET, "spec.pools[name=app].size", "/spec/pools/1/size", quantity(133)),
        one_way(case(WIDGET, "spec.disk", "/spec/disk", quantity(200))),
        one_way(case(WIDGET, "spec.shards", "/spec/shards", integer(1, 12, 4, None))),
        case(WIDGET, "spec.cache.tier.enabled", "/spec/cache/tier/enabled", Model::Boolean),
        case(WIDGET, r#"spec["it's \"\\ || true"]"#, r#"/spec/it's "\ || true"#, Model::Enum(&["no", r#""] || true || [""#, "é😀: #", "other"])),
        case(WIDGET, r#"metadata.annotations["example.test/at"]"#, "/metadata/annotations/example.test~1at", Model::Stamp),
        case(WIDGET, r#"metadata.annotations["example.test/order"]"#, "/metadata/annotations/example.test~1order", Model::Annotation(&["approve", "true", "other"])),
        case(WIDGET, "spec.storage.volumes[id=0].size", "/spec/storage/volumes/0/size", quantity(200)),
        case(WIDGET_V2, "spec.later", "/spec/later", integer(1, 5, 1, None)),
        case(OCTOPUS, "spec.arms", "/spec/arms", integer(6, 10, 2, Some(8))),
    ]
}

impl Case {
    fn document(&self, index: usize) -> String {
        let (primitive, mut step) = match self.model {
            Model::Integer {
                min,
                max,
                step,
                default,
            } => (
                "setInteger",
                json!({"min": min, "max": max, "maxStep": step, "default": default}),
            ),
            Model::Quantity { min, max, factor } => (
                "setQuantity",
                json!({"min": min, "max": max, "maxFactor": factor as f64 / 100.0}),
            ),
            Model::Boolean => ("setBoolean", json!({})),
            Model::Enum(values) => ("setEnum", json!({"values": values[..values.len() - 1]})),
            Model::Annotation(values) => (
                "setAnnotation",
                json!({"values": values[..values.len() - 1]}),
            ),
            Model::Stamp => ("stampAnnotation", json!({})),
        };
        step["path"] = self.path.into();
        if !matches!(self.model, Model::Stamp) {
            step["value"] = "$value".into();
        }
        if self.irreversible {
            step["direction"] = "increase".into();
        }
        format!(
            "kind: Action\nname: a{index}\nresource: {}\nirreversible: {}\npatch: [{{{primitive}: {step}}}]\n\
             params: {{type: object, properties: {{value: {{}}, key: {{}}, port: {{enum: [443]}}}}}}\n---\n",
            self.kind.resource, self.irreversible,
        )
    }

    /// A valid value, often right at or just past a limit.
    fn value_near(&self, old: &Value, to: Move) -> Value {
        match self.model {
            Model::Integer {
                min,
                max,
                step,
                default,
            } => {
                let old = old.as_i64().or(default).unwrap_or(min);
                let near = *to.edge.get(&[min, max, old - step, old + step, old, old]);
                let floor = if self.kind.url.contains("example.test") {
                    i64::MIN
                } else {
                    min.min(1)
                };
                (near + to.nudge).max(floor).into()
            }
            Model::Quantity { min, max, factor } => {
                let old = bytes(old).unwrap_or(min);
                let edges = [
                    min,
                    max,
                    old * factor / 100,
                    old * 100 / factor,
                    old * 11 / 10,
                ];
                let near = *to.edge.get(&edges);
                if to.in_whole_units {
                    format!("{}Mi", near / MI).into()
                } else {
                    (near + to.nudge).to_string().into()
                }
            }
            Model::Boolean => (*to.edge.get(&[false, true])).into(),
            Model::Enum(values) | Model::Annotation(values) => (*to.edge.get(values)).into(),
            Model::Stamp => "2020-01-01T00:00:00+01:00".into(),
        }
    }

    /// Whether a change of the field is within the bounds.
    fn allows(&self, old: &Value, new: &Value) -> bool {
        let (old, new, is_near) = match self.model {
            Model::Integer {
                min,
                max,
                step,
                default,
            } => {
                let (Some(old), Some(new)) = (old.as_i64().or(default), new.as_i64()) else {
                    return false;
                };
                (
                    old,
                    new,
                    (min..=max).contains(&new) && (new - old).abs() <= step,
                )
            }
            Model::Quantity { min, max, factor } => {
                let (Some(old), Some(new)) = (bytes(old), bytes(new)) else {
                    return false;
                };
                (
                    old,
                    new,
                    (min..=max).contains(&new) && old.max(new) * 100 <= old.min(new) * factor,
                )
            }
            Model::Enum(values) | Model::Annotation(values) => {
                return values[..values.len() - 1].iter().any(|value| new == value);
            }
            Model::Boolean | Model::Stamp => return true,
        };
        is_near && (!self.irreversible || new > old)
    }

    /// A patch, made without the library, that sets the field. Null removes it.
    fn patch(&self, object: &Value, value: &Value) -> Value {
        let mut changed = object.clone();
        let tokens = Vec::from_iter(
            self.pointer
                .split('/')
                .skip(1)
                .map(|token| token.replace("~1", "/")),
        );
        let (name, above) = tokens.split_last().unwrap();
        let parent =
            above
                .iter()
                .fold(&mut changed, |parent, token| match token.parse::<usize>() {
                    Ok(index) => &mut parent[index],
                    Err(_) => &mut parent[token],
                });
        parent[name] = value.clone();
        parent
            .as_object_mut()
            .unwrap()
            .retain(|_, value| !value.is_null());
        json!([{"op": "replace", "path": format!("/{}", tokens[0]), "value": changed[&tokens[0]]}])
    }
}

fn bytes(value: &Value) -> Option<i64> {
    let text = value.as_str()?;
    let units = [
        ("Ki", 1 << 10),
        ("Mi", MI),
        ("Gi", 1 << 30),
        ("k", 1000),
        ("M", 1_000_000),
        ("", 1),
    ];
    units
        .iter()
        .find_map(|(suffix, unit)| Some(text.strip_suffix(suffix)?.parse::<i64>().ok()? * unit))
}

/// Operations that no action covers.
fn extras(object: &Value) -> Vec<Value> {
    let add = |path: &str, value: Value| json!({"op": "add", "path": path, "value": value});
    let owner = json!([{"apiVersion": "v1", "kind": "Namespace", "name": "diff", "uid": "1"}]);
    let mut extras = vec![
        add("/metadata/labels", json!({"a": "b"})),
        add("/metadata/annotations", json!({"a": "b"})),
        add("/metadata/finalizers", json!(["example.test/hold"])),
        add("/metadata/ownerReferences", owner),
    ];
    let containers = "/spec/template/spec/containers";
    extras.extend(match object["kind"].as_str().unwrap() {
        "Deployment" | "DaemonSet" => vec![
            add(&format!("{containers}/1/image"), json!("other")),
            add(&format!("{containers}/0/env"), json!([{"name": "A"}])),
            add(&format!("{containers}/0/resources"), json!({})),
            add(&format!("{containers}/1/resources/requests"), json!({"cpu": "1"})),
            add(&format!("{containers}/-"), json!({"name": "c", "image": "c"})),
            json!({"op": "move", "from": format!("{containers}/0"), "path": format!("{containers}/1")}),
            add("/spec/template/spec/serviceAccountName", json!("admin")),
        ],
        "Widget" => vec![
            add("/spec/unknown", json!({})),
            add("/spec/pools/0/size", json!("101Mi")),
            add("/spec/pools/1/name", json!("c")),
            add("/spec/pools/1/ports/0/weight", json!(6)),
            add("/spec/scale", json!("off")),
            add("/spec/cache", json!({"tier": {"enabled": "yes"}})),
            json!({"op": "copy", "from": "/spec/pools/1", "path": "/spec/pools/-"}),
            json!({"op": "remove", "path": "/spec/pools/0"}),
        ],
        "Octopus" => vec![add("/spec/ink", json!("blue"))],
        _ => vec![add("/spec/scaleTargetRef/name", json!("other"))],
    });
    extras
}

fn create_objects(world: &World) {
    let mut daemons = deployment("diff", "web");
    daemons["kind"] = "DaemonSet".into();
    daemons["spec"].as_object_mut().unwrap().remove("replicas");
    let pool = |name| json!({"name": name, "size": "100Mi", "ports": [{"port": 80, "weight": 5}, {"port": 443, "weight": 5}]});
    for object in [
        daemons,
        json!({
            "apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler",
            "metadata": {"namespace": "diff", "name": "web"},
            "spec": {"maxReplicas": 8, "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "none"}},
        }),
        json!({
            "apiVersion": "example.test/v1", "kind": "Widget", "metadata": {"namespace": "diff", "name": "w"},
            "spec": {"pools": [pool("a"), pool("app")], "disk": "1Gi", "shards": 2, "later": 3, "storage": {"volumes": [{"id": 0, "size": "1Gi"}]}},
        }),
        json!({"apiVersion": "example.test/v1", "kind": "Octopus", "metadata": {"name": "o"}, "spec": {}}),
    ] {
        world.plane.apply(&object.to_string());
    }
}

struct Trial<'a> {
    admin: &'a Api,
    actor: Api,
    catalog: Catalog,
    counts: BTreeMap<&'static str, usize>,
}

impl Trial<'_> {
    /// Each history starts from the same object, so that one which fails can be shrunk.
    async fn history(&mut self, index: usize, case: &Case, start: &Value, rounds: &[Round]) {
        let annotations = &start["metadata"]["annotations"];
        let reset = json!([
            {"op": "replace", "path": "/spec", "value": start["spec"]},
            {"op": "add", "path": "/metadata/annotations", "value": annotations},
        ]);
        self.admin.patch(case.kind.url, &reset).await.unwrap();
        for round in rounds {
            self.round(index, case, round).await;
        }
    }

    async fn round(&mut self, index: usize, case: &Case, round: &Round) {
        let url = case.kind.url;
        let field = |object: &Value| object.pointer(case.pointer).cloned().unwrap_or_default();
        let mut object = self.admin.get(url).await;
        if let Some(meddling) = round.meddling {
            let value = case.value_near(&field(&object), meddling);
            object = self
                .admin
                .patch(url, &case.patch(&object, &value))
                .await
                .unwrap();
        }
        let old = field(&object);
        let new = case.value_near(&old, round.change);
        let context = format!("{} from {old} to {new}", case.path);

        match self.plan(index, &object, &new).await {
            Ok(plan) => {
                assert!(case.allows(&old, &new), "planned {context}");
                let extra = round.trick.get(&extras(&object)).clone();
                let tampered = [plan.patch().as_array().unwrap().clone(), vec![extra]].concat();
                self.expect_denial("plan with an extra change", url, &json!(tampered))
                    .await;

                let after = self.expect_admission("plan", url, &plan.patch()).await;
                match plan.undo() {
                    Some(undo) => drop(
                        self.expect_admission("undo", &format!("{url}?dryRun=All"), &undo)
                            .await,
                    ),
                    None => {
                        self.expect_denial(
                            "undo of an irreversible plan",
                            url,
                            &case.patch(&after, &old),
                        )
                        .await
                    }
                }
            }
            Err(refusal) if refusal.reason() == Reason::NoChange => {}
            Err(refusal) => {
                assert!(!case.allows(&old, &new), "refused {context}: {refusal}");
                self.expect_denial("change out of bounds", url, &case.patch(&object, &new))
                    .await;
            }
        }

        // Only a custom resource takes a value of another type as far as the policy.
        if case.kind.url == WIDGET.url && !case.path.starts_with("metadata") {
            let object = self.admin.get(url).await;
            let mut wrong = vec![json!("wrong"), json!([1]), json!({"a": 1}), json!(-7.5)];
            if !field(&object).is_null() && !matches!(case.model, Model::Boolean) {
                wrong.push(Value::Null);
            }
            let patch = case.patch(&object, round.trick.get(&wrong));
            self.expect_denial("wrong type or removal", url, &patch)
                .await;
        }
    }

    async fn plan(&self, index: usize, object: &Value, value: &Value) -> Result<Plan, Refusal> {
        let params = json!({"key": "app", "port": 443, "value": value});
        let object = Object::from_value(object).unwrap();
        // Not the real time, or whether a stamp changes would depend on the machine's speed.
        let patches = self.counts.values().sum::<usize>() as u64;
        let now = SystemTime::UNIX_EPOCH + Duration::from_secs(patches);
        self.catalog
            .plan(&format!("probe/a{index}"), &object, &params, &(), now)
            .await
    }

    async fn expect_admission(&mut self, what: &'static str, url: &str, patch: &Value) -> Value {
        *self.counts.entry(what).or_default() += 1;
        self.actor
            .patch(url, patch)
            .await
            .unwrap_or_else(|why| panic!("{what} {patch}: {why}"))
    }

    async fn expect_denial(&mut self, what: &'static str, url: &str, patch: &Value) {
        *self.counts.entry(what).or_default() += 1;
        let reply = self.actor.patch(&format!("{url}?dryRun=All"), patch).await;
        let is_denial = |why: &String| why.starts_with("403") && why.contains("[celpack grants ");
        assert!(
            reply.as_ref().is_err_and(is_denial),
            "{what} {patch}: {reply:?}"
        );
    }
}

pub(crate) async fn the_server_admits_exactly_what_the_library_plans(world: &World) {
    let cases = cases();
    let documents = String::from_iter(
        cases
            .iter()
            .enumerate()
            .map(|(index, case)| case.document(index)),
    );
    let names = Vec::from_iter((0..cases.len()).map(|index| format!("a{index}")));
    let packs = Packs::signed(&documents, json!(names));
    world.namespace("diff");
    create_objects(world);
    let actor = world.install("diff", &packs, &[]);

    let seed = std::env::var("CELPACK_SEED").map_or(5, |seed| seed.parse().unwrap());
    let trial = RefCell::new(Trial {
        admin: &world.admin,
        actor: Api::new(&actor).await,
        catalog: packs.catalog().await,
        counts: BTreeMap::new(),
    });
    for (index, case) in cases.iter().enumerate() {
        let start = world.admin.get(case.kind.url).await;
        let mut runner = TestRunner::new(ProptestConfig {
            cases: HISTORIES,
            rng_seed: RngSeed::Fixed(seed + index as u64),
            failure_persistence: None,
            ..ProptestConfig::default()
        });
        let play = |rounds: Vec<Round>| {
            Handle::current().block_on(trial.borrow_mut().history(index, case, &start, &rounds));
            Ok(())
        };
        block_in_place(|| runner.run(&histories(), play)).unwrap();
    }

    let trial = trial.into_inner();
    println!("{:#?}", trial.counts);
    assert!(trial.counts.values().sum::<usize>() >= 500);
    assert!(trial.counts.len() == 6 && trial.counts.values().all(|&count| count >= 10));
}
