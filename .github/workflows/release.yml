name: Release
on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
      - run: rustup default 1.95
      - name: The tag names the crate's version
        run: test "v$(cargo pkgid | sed 's/.*[#@]//')" = "$GITHUB_REF_NAME"
      - uses: ./
        with:
          command: gate
          args: |
            --run
            --tag=${{ github.ref_name }}
            --commit=${{ github.sha }}

  build:
    needs: gate
    strategy:
      matrix:
        include:
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v6
      - run: rustup default 1.95
      - name: Build, and prove that the tree is still the commit
        run: |
          cargo install --locked --path . --target "$TARGET" --root target/dist --no-track
          target/dist/bin/treeproof check --commit "$GITHUB_SHA"
      - name: Pack
        run: |
          cp -r README.md CHANGELOG.md LICENSE-* docs schemas target/dist/
          target/dist/bin/treeproof man target/dist/share/man/man1
          tar -czf "target/treeproof-$GITHUB_REF_NAME-$TARGET.tar.gz" -C target/dist .
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: target/treeproof-*.tar.gz

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: |
          sha256sum treeproof-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes treeproof-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
