#!/bin/sh
# The plugin's build step: puts the binary in bin/. Herdr checks out the whole repository and runs
# this in herdr-plugin/, often with a PATH that lacks cargo.
set -eu
cd "$(dirname "$0")"

PATH="$PATH:${CARGO_HOME:-$HOME/.cargo}/bin:/usr/local/cargo/bin:/usr/local/bin:$HOME/.nix-profile/bin"
if ! command -v cargo >/dev/null 2>&1; then
    echo "herdr-gentle-shell is built from source, and cargo was not found." >&2
    echo "Install Rust 1.95 or later (https://rustup.rs), then install the plugin again." >&2
    exit 1
fi

cargo build --release --locked --manifest-path ../Cargo.toml --target-dir target --bin gentle-status
mkdir -p bin
# A rename, because a running daemon keeps the old file busy.
mv -f target/release/gentle-status bin/gentle-status
rm -rf target
