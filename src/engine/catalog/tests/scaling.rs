//! What a pass costs, counted and not timed.

use super::*;

/// `component` sorts first, and every app has the same.
fn labels(app: usize) -> Value {
    json!({"component": "web", "instance": format!("app-{app}")})
}

fn apps(count: usize) -> Vec<Value> {
    let app = |n| {
        let path = format!("shop/app-{n}");
        let template = json!({"metadata": {"labels": labels(n)}});
        [
            object("Service", &path, json!({"spec": {"selector": labels(n)}})),
            object("Deployment", &path, json!({"spec": {"template": template}})),
            object("Pod", &path, template),
        ]
    };
    (0..count).flat_map(app).collect()
}

/// Finds the Services for which `list` gives one object, at a cost too low to look at 500.
fn services_with_one(list: &str) -> Catalog {
    let rule = detection("one", "Service", "with: {all: all}\nwhen: all.size() == 1");
    let rules = query("all", &format!("list: {list}")) + &rule;
    let mut options = PackOptions::unrestricted();
    options.limits = options.limits.with_cost(2_000);
    link([compile("p", &rules, &options)])
}

#[test]
fn a_selector_in_where_looks_only_at_the_candidates_with_its_rarest_label() {
    let mut objects = apps(500);
    objects.push(object("Deployment", "shop/bare", json!({})));
    let count = |more: &str| {
        let catalog = services_with_one(&format!(
            "{{apiVersion: apps/v1, kind: Deployment, where: 'object.spec.selector.all(k, v,
              candidate.?spec.?template.?metadata.?labels[?k] == optional.of(v)) {more}'}}"
        ));
        examine(&catalog, &objects).findings().len()
    };
    assert_eq!(count(""), 500);
    assert_eq!(
        count("&& \"component\" in candidate.spec.template.metadata.labels"),
        500
    );
    // No index can serve this, and the cost shows it.
    assert_eq!(count("|| has(candidate.other)"), 0);
}

#[test]
#[cfg(feature = "kube")]
fn a_change_of_one_pod_concerns_only_the_service_that_selects_it() {
    use crate::engine::catalog::Pass;
    use crate::engine::query::{Facts, Topic};

    let catalog = services_with_one("{apiVersion: v1, kind: Pod, labels: object.spec.selector}");
    let objects = project(&catalog, &apps(100));
    let snapshot = Snapshot::from_iter(objects.clone()).complete();
    let budget = Default::default();
    let mut pass = Pass::at(now(), &budget);
    pass.first_seen = Some(&|_| None);
    let mut facts = Facts::default();
    let examined = catalog.evaluate_until_answered(&objects, &mut facts, &snapshot, pass);

    let changed = Topic::of_object(objects.last().unwrap());
    let mut examined = examined.now_or_never().unwrap();
    examined.retain(|(_, it)| it.dependencies.topics.iter().any(|it| changed.contains(it)));
    let concerned = Vec::from_iter(examined.iter().map(|(at, _)| objects[*at].name()));
    assert_eq!(concerned, ["app-99"]);
}

#[test]
fn many_objects_give_what_a_few_at_a_time_give() {
    let owner = query("owner", "owner: {apiVersion: apps/v1, kind: Deployment}");
    let orphan = "with: {owner: owner}\nwhen: '!owner.hasValue()'";
    let catalog = catalog(&(owner + &detection("orphan", "Pod", orphan)));
    let pod = |n: usize| {
        let set = if n.is_multiple_of(100) {
            "lost"
        } else {
            "web-1"
        };
        object("Pod", &format!("a/p{n:04}"), owned_by("ReplicaSet", set))
    };
    let pods = Vec::from_iter((0..2000).map(pod));
    let owners = [
        object("ReplicaSet", "a/web-1", owned_by("Deployment", "web")),
        object("Deployment", "a/web", json!({})),
    ];
    let cluster = Snapshot::from_iter(project(&catalog, &owners)).complete();
    let orphans = |pods| found(&examine_with(&catalog, pods, &cluster));
    assert_eq!(orphans(&pods).len(), 20);
    assert_eq!(
        orphans(&pods),
        Vec::from_iter(pods.chunks(500).flat_map(orphans))
    );
}

#[test]
#[cfg(feature = "kube")]
fn a_replaced_object_is_found_in_its_new_version() {
    use crate::engine::query::Table;

    let pod = |generation: i64| {
        let json = object(
            "Pod",
            "a/p",
            json!({"metadata": {"generation": generation}}),
        );
        Object::from_value(&json).unwrap()
    };
    let generation = |table: &Table| table.get(Some("a"), "p")?.generation();
    let mut table = Table::new([pod(1)]);
    assert_eq!(generation(&table), Some(1));
    assert_eq!(table.insert(pod(2)), Some(pod(1)));
    assert_eq!(generation(&table), Some(2));
    assert_eq!(table.remove(Some("a"), "p"), Some(pod(2)));
    assert_eq!(generation(&table), None);
}
