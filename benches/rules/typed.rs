//! Each rule in Rust over k8s-openapi's structs, which no interpreter can beat.

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::autoscaling::v2::HorizontalPodAutoscaler;
use k8s_openapi::api::core::v1::{Container, PersistentVolumeClaim, Pod, PodCondition};
use regex::Regex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::suite::{Rule, Suite};
use crate::timing::Contender;

/// The rule on its objects, once its results have been checked.
pub(crate) fn contender(suite: &Suite, rule: &Rule) -> Contender<'static> {
    let on = Objects { suite, rule };
    match rule.name.as_str() {
        "field_compare" => on.run(|claim: &PersistentVolumeClaim| {
            claim.status.as_ref().and_then(|it| it.phase.as_deref()) != Some("Bound")
        }),
        "int_compare" => on.run(|scaler: &HorizontalPodAutoscaler| {
            let current = scaler.status.as_ref().and_then(|it| it.current_replicas);
            current >= Some(scaler.spec.max_replicas)
        }),
        "has_chain" => on.run(|deployment: &Deployment| {
            let wanted = deployment.spec.replicas;
            let both = deployment.status.as_ref().zip(wanted);
            both.is_some_and(|(status, wanted)| status.available_replicas < Some(wanted))
        }),
        "exists_condition" => {
            on.run(|pod: &Pod| conditions(pod).any(|c| c.type_ == "Ready" && c.status == "False"))
        }
        "exists_crashloop" => on.run(|pod: &Pod| {
            let statuses = pod.status.iter().flat_map(|it| &it.container_statuses);
            statuses.flatten().any(|status| {
                let waiting = status.state.as_ref().and_then(|it| it.waiting.as_ref());
                waiting.and_then(|it| it.reason.as_deref()) == Some("CrashLoopBackOff")
                    && status.restart_count > 3
            })
        }),
        "nested_exists" => on.run(|pod: &Pod| {
            let mut variables = containers(pod).flat_map(|c| &c.env).flatten();
            variables.any(|e| e.name == "DEBUG" && e.value.as_deref() == Some("true"))
        }),
        "all_limits" => on.run(|pod: &Pod| {
            containers(pod).all(|c| {
                let limits = c.resources.as_ref().and_then(|it| it.limits.as_ref());
                limits.is_some_and(|limits| limits.contains_key("memory"))
            })
        }),
        "filter_size" => {
            on.run(|pod: &Pod| conditions(pod).filter(|c| c.status != "True").count() >= 2)
        }
        "map_images" => on.run(|deployment: &Deployment| {
            let template = deployment.spec.template.spec.iter();
            let containers = template.flat_map(|it| &it.containers);
            Vec::from_iter(containers.map(|c| [&c.name, "=", image(c)].concat()))
        }),
        "matches_regex" => {
            let regex = Regex::new("^[a-z0-9.-]+/[a-z0-9/_-]+:(latest|main|master)$").unwrap();
            on.run(move |pod: &Pod| containers(pod).any(|c| regex.is_match(image(c))))
        }
        "starts_with" => on.run(|pod: &Pod| {
            containers(pod).any(|c| !image(c).starts_with("registry.example.com/"))
        }),
        "timestamp_arith" => {
            let now: Timestamp = "2026-01-01T00:00:00Z".parse().unwrap();
            on.run(move |certificate: &Certificate| {
                let end = certificate.status.not_after;
                end.is_some_and(|end| end.duration_since(now) < SignedDuration::from_hours(336))
            })
        }
        "map_key_lookup" => on.run(|pod: &Pod| {
            pod.metadata.labels.as_ref().is_some_and(|labels| {
                let manager = || labels.get("app.kubernetes.io/managed-by");
                labels.contains_key("tier") && manager().is_some_and(|it| it == "Helm")
            })
        }),
        "in_list" => on.run(|pod: &Pod| {
            let phase = pod.status.as_ref().and_then(|it| it.phase.as_deref());
            matches!(phase, Some("Pending" | "Failed" | "Unknown"))
        }),
        name => panic!("rule {name} has no typed peer"),
    }
}

struct Objects<'s> {
    suite: &'s Suite,
    rule: &'s Rule,
}

impl Objects<'_> {
    fn run<K: DeserializeOwned + 'static, O: Serialize>(
        self,
        run: impl Fn(&K) -> O + 'static,
    ) -> Contender<'static> {
        let parse = |(line, _): &(String, _)| serde_json::from_str(line).unwrap();
        let objects: Vec<K> = self.suite.of_kind(&self.rule.kind).map(parse).collect();
        let results = Vec::from_iter(objects.iter().map(|it| serde_json::json!(run(it))));
        assert_eq!(results, self.rule.expected, "{}", self.rule.name);
        Contender::new(objects.leak(), run)
    }
}

#[derive(Deserialize)]
struct Certificate {
    status: CertificateStatus,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CertificateStatus {
    not_after: Option<Timestamp>,
}

fn containers(pod: &Pod) -> impl Iterator<Item = &Container> {
    pod.spec.iter().flat_map(|spec| &spec.containers)
}

fn conditions(pod: &Pod) -> impl Iterator<Item = &PodCondition> {
    pod.status.iter().flat_map(|it| &it.conditions).flatten()
}

fn image(container: &Container) -> &str {
    container.image.as_deref().unwrap_or_default()
}
