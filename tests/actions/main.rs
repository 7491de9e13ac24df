//! Actions from plan to revert, and the policies that bound them, on a real API server.
#![cfg(feature = "cli")]
#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    clippy::indexing_slicing,
    reason = "tests"
)]

#[path = "../support/mod.rs"]
mod support;

mod commands;
mod differential;
mod enforcement;
mod executor;
mod incidents;
mod literals;
mod restarts;
mod world;

use world::World;

// A control plane is slow to start, so scenarios share one, each with a namespace and an account
// of its own.

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs etcd, kube-apiserver and kubectl"]
async fn without_controllers() {
    let world = World::start().await;
    enforcement::kubectl_cannot_leave_the_bounds(&world);
    enforcement::the_catch_all_covers_other_kinds(&world);
    enforcement::an_exempt_path_may_change(&world);
    enforcement::an_annotation_takes_only_its_values(&world);
    enforcement::every_element_of_a_long_list_is_guarded(&world);
    enforcement::a_released_policy_passes_the_canary(&world);
    literals::a_hostile_literal_is_only_a_literal(&world).await;
    executor::nothing_is_written_without_this_very_policy(&world);
    executor::apply_refuses_what_it_should(&world);
    executor::an_irreversible_plan_waits_for_approval(&world);
    executor::a_plan_is_held_up_against_the_live_object(&world).await;
    restarts::an_order_that_was_obeyed_is_not_given_again(&world).await;
    restarts::a_killed_executor_neither_repeats_nor_forgets(&world).await;
    differential::the_server_admits_exactly_what_the_library_plans(&world).await;
}

#[tokio::test]
#[ignore = "needs etcd, kube-apiserver, kube-controller-manager and kubectl"]
async fn with_controllers() {
    let world = World::start().await;
    world.plane.start_controller_manager();
    incidents::an_oom_kill_is_fixed_once(&world).await;
    incidents::a_stuck_rollout_is_reverted(&world);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs etcd, kube-apiserver and kubectl"]
async fn on_the_oldest_supported_version() {
    let world = World::start_with("--emulated-version=1.31").await;
    enforcement::two_variable_comprehensions_are_refused(&world);
    enforcement::kubectl_cannot_leave_the_bounds(&world);
    enforcement::the_catch_all_covers_other_kinds(&world);
    enforcement::every_element_of_a_long_list_is_guarded(&world);
    differential::the_server_admits_exactly_what_the_library_plans(&world).await;
}
