//! Links a release build with `src/layout.ld`, which keeps the daemon's resident memory small.

use std::env;
use std::path::Path;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=src/layout.ld");
    let layout = format!("-T{}/src/layout.ld", variable("CARGO_MANIFEST_DIR"));
    if variable("PROFILE") == "release" && linker_takes(&layout) {
        println!("cargo::rustc-link-arg-bins={layout}");
    }
}

/// Some linkers, such as gold, refuse the script. The binary works without it.
fn linker_takes(argument: &str) -> bool {
    let program = Path::new(&variable("OUT_DIR")).join("empty");
    let source = program.with_extension("rs");
    std::fs::write(&source, "fn main() {}").expect("cargo's OUT_DIR can be written");

    let mut rustc = Command::new(variable("RUSTC"));
    rustc.args(variable("CARGO_ENCODED_RUSTFLAGS").split_terminator('\x1f'));
    if let Ok(linker) = env::var("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={linker}"));
    }
    rustc.arg(format!("-Clink-arg={argument}")).args(["--target", &variable("TARGET")]);
    rustc.arg(source).arg("-o").arg(program).output().is_ok_and(|output| output.status.success())
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|error| panic!("cargo's {name} cannot be read: {error}"))
}
