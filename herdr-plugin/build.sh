#!/bin/sh
# The plugin's build step: puts the binary in bin/. It takes the release that was made from this very
# source if there is one, and otherwise builds with cargo. Herdr checks out the whole repository and
# runs this in herdr-plugin/, often with a PATH that lacks cargo.
set -eu
cd "$(dirname "$0")/.."
. herdr-plugin/release-name.sh

# A run that was killed outright has left its folder.
rm -rf herdr-plugin/build.??????
work=$(mktemp -d herdr-plugin/build.XXXXXX)
trap 'rm -rf "$work"' EXIT
# A shell that a signal ends does not run that.
trap 'exit 1' HUP INT TERM

# The archive is about 1 MiB.
MAX_BLOCKS=131072
MAX_SECONDS=120

# The web address of the repository that this checkout came from.
repository_address() {
    git config --get remote.origin.url 2>/dev/null |
        sed -E -n 's#^(ssh://)?git@([^/:]+)[:/]#https://\2/#; s#(\.git)?/*$##; /^https?:/p'
}

download() (
    ulimit -f "$MAX_BLOCKS"
    curl --fail --silent --location --proto-redir =https --connect-timeout 10 --max-time "$MAX_SECONDS" --output "$2" "$1"
)

# Herdr shows nothing of a step that succeeds, so `doctor` reads the reason from a file.
no_release() {
    echo "No release was used: $1." >&2
    echo "$1" >"$work/why-built"
}

take_release() {
    address=$(repository_address)
    if [ -z "$address" ]; then
        no_release "this checkout did not come from a web address"
        return 1
    fi
    if ! command -v curl >/dev/null 2>&1; then
        no_release "curl was not found"
        return 1
    fi
    address="$address/releases/download/v$version/$archive"
    if ! download "$address.sha256" "$work/checksum" || ! download "$address" "$work/archive"; then
        no_release "$archive could not be downloaded"
        return 1
    fi
    if [ "$(cut -d ' ' -f 1 "$work/checksum")" != "$(sha256sum <"$work/archive" | cut -d ' ' -f 1)" ]; then
        no_release "$archive does not match its checksum"
        return 1
    fi
    # To standard output, so that an archive cannot choose where anything is written.
    if [ "$(tar -xzOf "$work/archive" gentle-status/SOURCE 2>/dev/null)" != "$(source_id)" ]; then
        no_release "$archive was built from other source than this checkout's"
        return 1
    fi
    tar -xzOf "$work/archive" gentle-status/gentle-status >"$work/gentle-status" 2>/dev/null
    chmod 755 "$work/gentle-status"
    if [ "$(timeout 10 "$work/gentle-status" --version 2>/dev/null | cut -d ' ' -f 1,2)" != "gentle-status $version" ]; then
        no_release "the program in $archive does not run on this machine"
        return 1
    fi
    echo "Took the release $archive."
}

build_with_cargo() {
    PATH="$PATH:${CARGO_HOME:-$HOME/.cargo}/bin:/usr/local/cargo/bin:/usr/local/bin:$HOME/.nix-profile/bin"
    if ! command -v cargo >/dev/null 2>&1; then
        echo "herdr-gentle-shell has to be built from source, and cargo was not found." >&2
        echo "Install Rust 1.95 or later (https://rustup.rs), then install the plugin again." >&2
        exit 1
    fi
    cargo build --release --locked --target-dir "$work/target" --bin gentle-status
    mv -f "$work/target/release/gentle-status" "$work/gentle-status"
}

if ! take_release; then
    build_with_cargo
fi
mkdir -p herdr-plugin/bin
rm -f herdr-plugin/bin/why-built
if [ -e "$work/why-built" ]; then
    mv "$work/why-built" herdr-plugin/bin
fi
# A rename, because a running daemon keeps the old file busy.
mv -f "$work/gentle-status" herdr-plugin/bin/gentle-status
