# Builds the packages for all three systems, and attaches them to a draft release of a tag such as v0.2.0.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  package:
    strategy:
      matrix:
        include:
          # The oldest runner gives the Linux packages the oldest C library.
          - { system: linux, runner: ubuntu-22.04, flags: "" }
          - { system: windows, runner: ubuntu-24.04, flags: --windows }
          - { system: macos, runner: macos-15, flags: --macos }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup update stable && rustup default stable
      - run: scripts/package ${{ matrix.flags }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.system }}
          path: dist/*
          if-no-files-found: error

  try:
    name: Play the demo with each package
    needs: package
    strategy:
      matrix:
        include:
          - { system: linux, runner: ubuntu-24.04, unpack: "tar -xzf", package: tar.gz, program: bin/rookery }
          - { system: windows, runner: windows-2022, unpack: unzip, package: zip, program: rookery.exe }
          - { system: macos, runner: macos-15, unpack: "tar -xzf", package: tar.gz, program: rookery }
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: ${{ matrix.system }}
      - run: ${{ matrix.unpack }} rookery-*.${{ matrix.package }}
      - run: cd rookery-*/ && ./${{ matrix.program }} run "$(find . -name demo.toml)"

  publish:
    if: github.ref_type == 'tag'
    needs: try
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
