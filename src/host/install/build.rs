//! Telling two builds of one version apart.

use std::fs::File;
use std::io;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use sha2::{Digest, Sha256};

use crate::sys::{child, process};
use crate::text::hex;

/// Such as `0.1.0 (build 1a2b3c4d)`, which is how the binary's SHA-256 begins.
pub fn own() -> io::Result<String> {
    describe(env!("CARGO_PKG_VERSION"), process::own_image())
}

/// `None` if there is no such binary, or it does not run.
pub fn of(binary: &Path) -> Option<String> {
    let said = child::run(Command::new(binary).arg("--version"), Duration::from_secs(5)).ok()?;
    describe(String::from_utf8_lossy(&said.stdout).split_whitespace().nth(1)?, binary).ok()
}

fn describe(version: &str, binary: &Path) -> io::Result<String> {
    let mut hash = Sha256::new();
    io::copy(&mut File::open(binary)?, &mut hash)?;
    Ok(format!("{version} (build {})", hex(&hash.finalize()[..4])))
}
