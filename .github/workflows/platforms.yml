# Builds and tests on each desktop platform. The runners have no GPU of their own, so wgpu runs
# on lavapipe, on Apple's paravirtual Metal device and on WARP.
name: Platforms

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: platforms-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    name: ${{ matrix.os }} with ${{ matrix.api }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, api: vulkan }
          - { os: macos-latest, api: metal }
          - { os: windows-latest, api: dx12 }
    env:
      WGPU_BACKEND: ${{ matrix.api }}
      # A missing adapter fails the tests, where it would otherwise skip them.
      WARPWEFT_REQUIRE: cpu,wgpu
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install Rust
        run: rustup update stable && rustup default stable
      - name: Install lavapipe
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y --no-install-recommends mesa-vulkan-drivers libvulkan1
      - name: Build everything, with the CUDA backend and the fluid's window
        run: cargo build --workspace --locked --features warpweft-cli/cuda,warpweft-fluid/window
      - name: Show the adapter
        run: target/debug/warpweft info
      - name: Test
        run: cargo test --workspace --locked --no-fail-fast
