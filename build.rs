//! Rebuilds when a rule page changes, which `include_dir!` cannot tell cargo.

fn main() {
    println!("cargo::rerun-if-changed=rules");
}
