//! Rebuilds the crate when a built-in pack changes, which `include_packs!` cannot ask for itself.

fn main() {
    println!("cargo::rerun-if-changed=packs");
}
