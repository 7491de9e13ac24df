//! What the first release stored about one Deployment, which every later one must carry on from.
//!
//! A real server would give the Deployment another uid, so a mock replays it.

use std::fs;
use std::time::{Duration, SystemTime};

use celpack::action::{Plan, Reason};
use celpack::catalog::Catalog;
use celpack::cluster::executor::{Executor, Outcome, State};
use celpack::cluster::watch::{Event, Memory, Watcher};
use celpack::config::Config;
use serde_json::{Value, json};

use crate::harness::next;
use crate::mock::{Mock, Reply};
use crate::support::control_plane::client;
use crate::support::repo;

fn stored(name: &str) -> Value {
    let path = repo("testdata/released/operator").join(name);
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

fn config() -> Config {
    Config::dangerously_unsigned([repo("testdata/released/operator/pack")])
}

fn cluster(deployment: Value) -> Mock {
    Mock::api(move |request| match request.path.ends_with("/web") {
        true => Reply::ok(&deployment),
        false if request.query.contains_key("watch") => Reply::Silent,
        false => Reply::list([deployment.clone()], ""),
    })
}

fn after_the_patch(minutes: u64) -> SystemTime {
    let check = &stored("executor-state.json")["running"][0]["check"];
    let applied: jiff::Timestamp = check["appliedAt"].as_str().unwrap().parse().unwrap();
    SystemTime::try_from(applied).unwrap() + Duration::from_mins(minutes)
}

async fn executor(cluster: &Mock, state: Value, minutes: u64) -> Executor<()> {
    let client = client(&cluster.kubeconfig()).await;
    Executor::new(client, (), config().execution().clone())
        .with_store((), serde_json::from_value(state).unwrap())
        .with_clock(move || after_the_patch(minutes))
}

async fn grow(executor: &Executor<()>, catalog: &Catalog) -> Result<Plan, celpack::Error> {
    let params = json!({"replicas": 4});
    let plan = executor.plan(catalog, "scale/set-replicas", "shop", "web", &params);
    Ok(plan.await?.unwrap())
}

/// Why the Deployment may not grow again.
async fn refusal(cluster: &Mock, state: Value, minutes: u64) -> (Reason, String) {
    let (catalog, executor) = (
        config().load().await.unwrap(),
        executor(cluster, state, minutes).await,
    );
    let plan = grow(&executor, &catalog).await.unwrap();
    let record = executor.dry_run(&catalog, &plan).await.unwrap();
    let refusal = record.refusal().unwrap();
    (refusal.reason(), refusal.message().to_owned())
}

#[tokio::test]
async fn a_running_check_goes_on_and_the_cool_down_holds() {
    let mut deployment = stored("deployment.json");
    deployment["metadata"]["managedFields"].take();
    let (cluster, catalog) = (cluster(deployment), config().load().await.unwrap());
    let state = stored("executor-state.json");

    let mut early = executor(&cluster, state.clone(), 1).await;
    assert!(early.advance(&catalog).await.is_empty());
    assert_eq!(
        refusal(&cluster, state.clone(), 1).await.0,
        Reason::Duplicate
    );

    let mut later = executor(&cluster, state, 10).await;
    let record = later.advance(&catalog).await.remove(0).unwrap();
    assert_eq!(record.outcome(), Outcome::Passed);
    assert_eq!(record.plan().target().to_string(), "Deployment shop/web");
    assert_eq!(
        record.plan().diff(),
        "- spec.replicas: 2\n+ spec.replicas: 3\n"
    );

    let (reason, message) = refusal(&cluster, json!(later.state()), 10).await;
    assert_eq!(reason, Reason::Cooldown);
    assert!(message.contains("again in 20m"), "{message}");
}

#[tokio::test]
async fn the_field_manager_alone_keeps_the_cool_down() {
    let cluster = cluster(stored("deployment.json"));
    let (reason, _) = refusal(&cluster, json!(State::default()), 10).await;
    assert_eq!(reason, Reason::Cooldown);
}

#[tokio::test]
async fn a_watcher_repeats_nothing() {
    let cluster = cluster(stored("deployment.json"));
    let memory: Memory = serde_json::from_value(stored("watcher-memory.json")).unwrap();
    assert_eq!(memory.open_count(), 1);
    let (handle, _reloader) = config().follow(Duration::from_hours(1)).await.unwrap();
    let watcher = Watcher::new(client(&cluster.kubeconfig()).await, handle);
    let mut events = watcher.with_memory(memory.clone()).start();

    let first = next(&mut events).await;
    assert!(matches!(first, Event::Synced), "{first:?}");
    assert_eq!(*events.memory(), memory);
}

#[test]
fn a_later_version_is_named_whatever_else_has_changed() {
    let later = r#"{"findings": 1, "running": 1, "version": "v2"}"#;
    for error in [
        serde_json::from_str::<State>(later).unwrap_err(),
        serde_json::from_str::<Memory>(later).unwrap_err(),
    ] {
        assert!(
            error
                .to_string()
                .starts_with(r#"it was stored as version "v2""#),
            "{error}"
        );
    }
}

#[tokio::test]
async fn a_full_state_takes_no_more_changes() {
    let mut deployment = stored("deployment.json");
    deployment["metadata"]["managedFields"].take();
    let (cluster, state) = (cluster(deployment), stored("executor-state.json"));
    let mut other = state["running"][0].clone();
    other["plan"]["target"]["name"] = "other".into();
    let until = jiff::Timestamp::try_from(after_the_patch(30)).unwrap();
    let cooldowns = Value::from_iter((0..4096).map(|n| (format!("other/{n}"), json!(until))));

    for (running, cooldowns) in [(vec![other; 64], json!({})), (Vec::new(), cooldowns)] {
        let state = json!({"version": "v1", "running": running, "cooldowns": cooldowns});
        let (_, message) = refusal(&cluster, state, 1).await;
        assert_eq!(message, "too many changes are under way or cooling down");
    }
}

#[tokio::test]
async fn a_target_of_endless_size_is_an_error() {
    let (cluster, catalog) = (
        Mock::api(|_| Reply::Endless),
        config().load().await.unwrap(),
    );
    let executor = executor(&cluster, json!(State::default()), 0).await;
    let error = grow(&executor, &catalog).await.unwrap_err();
    assert_eq!(error.message(), "the answer is larger than 64 MiB");
}
