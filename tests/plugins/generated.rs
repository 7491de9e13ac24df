//! The generated messages are checked in, so that building the crate needs no `protoc`.

use std::fs;

use crate::support::repo;

#[test]
fn the_checked_in_messages_match_the_contract() {
    let contract = protox::compile(["celpack/plugin/v1/plugin.proto"], [repo("proto")]).unwrap();
    let folder = tempfile::tempdir().unwrap();
    tonic_prost_build::configure()
        .build_client(false)
        .build_server(false)
        .emit_rerun_if_changed(false)
        .btree_map(".")
        .out_dir(folder.path())
        .compile_fds(contract)
        .unwrap();

    let fresh = fs::read_to_string(folder.path().join("celpack.plugin.v1.rs")).unwrap();
    let path = repo("src/runtime/plugin/generated.rs");
    if std::env::var_os("UPDATE").is_some() {
        fs::write(&path, &fresh).unwrap();
    }
    let is_current = fs::read_to_string(path).unwrap() == fresh;
    assert!(
        is_current,
        "the contract has changed; run this test with UPDATE=1"
    );
}
