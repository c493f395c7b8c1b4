# Pushing the tag vVERSION publishes that version's archives, where the plugin's build step looks for them.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v7
      - name: Check that the tag is the version
        run: . herdr-plugin/release-name.sh && test "$GITHUB_REF_NAME" = "v$version"
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: .ci/release archives
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.runner }}
          path: archives/

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: archives
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" archives/* --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
