# shellcheck shell=sh
# What a release of this source is called. The script that makes a release and the build step that
# takes one both read this, from the root of the repository.

version=$(sed -n 's/^version = "\(.*\)"$/\1/p' herdr-plugin/herdr-plugin.toml)
machine=${RELEASE_MACHINE:-$(uname -m)}
# shellcheck disable=SC2034 # the scripts that read this file use it
archive="gentle-status-$version-$machine-linux.tar.gz"

# A checkout can be ahead of the release with its version, so this covers all that goes into the binary.
source_id() {
    find Cargo.toml Cargo.lock src extensions systemd herdr-plugin/herdr-plugin.toml -type f -print0 |
        LC_ALL=C sort -z | xargs -0 sha256sum | sha256sum | cut -d ' ' -f 1
}
