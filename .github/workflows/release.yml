# A tag like v0.1.0 makes a draft release with archives, npm packages and wheels for Linux and macOS.
# Nothing is published to a registry.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  build:
    strategy:
      matrix:
        # The older Ubuntu, because a binary needs at least the glibc that it was built with.
        include:
          - { runner: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-15, target: aarch64-apple-darwin }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo build --locked --profile dist --target "$TARGET"
      - run: scripts/archive "target/$TARGET/dist/karajan" "$GITHUB_REF_NAME" "$TARGET" dist
      - run: scripts/packages "target/$TARGET/dist/karajan" dist
      - name: Install both packages from their files
        run: |
          npm install --global --offline --prefix "$RUNNER_TEMP/npm" "./dist/karajan-${GITHUB_REF_NAME#v}.tgz"
          "$RUNNER_TEMP/npm/bin/karajan" --version
          python3 -m pip install --no-index --target "$RUNNER_TEMP/pip" dist/*.whl
          "$RUNNER_TEMP/pip/bin/karajan" --version
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.target }}
          path: dist/*

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          path: built
      - name: Gather the files, and one copy of the main npm package, which every build makes
        run: |
          mkdir release
          for file in built/*/*; do mv "$file" release; done
          (cd release && sha256sum -- karajan*) >release/SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes release/*
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
