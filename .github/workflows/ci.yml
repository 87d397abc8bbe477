name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  debian:
    strategy:
      fail-fast: false
      matrix:
        step: [tests, lint, sanitizers, arm, clang, valgrind, other_x86, ports, packaging, conan, fuzzers]
    name: ${{ matrix.step }}
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 40
    steps:
      - run: apt-get update && apt-get install -y git ca-certificates
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - run: git config --global --add safe.directory '*'
      - run: .ci/run ${{ matrix.step }}

  macos:
    runs-on: macos-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - run: brew install cmocka pkgconf
      - run: cmake --preset standalone -DTENSORK_BUILD_TESTS=ON -DTENSORK_BUILD_EXAMPLES=ON
      - run: cmake --build --preset standalone --parallel 3
      - run: ctest --test-dir build-standalone --output-on-failure

  windows:
    runs-on: windows-latest
    timeout-minutes: 30
    defaults:
      run:
        shell: msys2 {0}
    steps:
      - uses: actions/checkout@v5
      - uses: msys2/setup-msys2@v2
        with:
          msystem: UCRT64
          pacboy: gcc:p cmake:p ninja:p pkgconf:p cmocka:p
      - run: cmake --preset standalone -G Ninja -DTENSORK_BUILD_TESTS=ON -DTENSORK_BUILD_EXAMPLES=ON
      - run: cmake --build --preset standalone
      - run: ctest --test-dir build-standalone --output-on-failure

  # These two build the examples but not the tests, which need more of POSIX than they have.
  clang-cl:
    runs-on: windows-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - run: cmake --preset standalone -T ClangCL -DTENSORK_BUILD_EXAMPLES=ON
      - run: cmake --build build-standalone --config Release --parallel 3
      - run: ctest --test-dir build-standalone -C Release --output-on-failure

  android:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - run: >-
          cmake --preset standalone --toolchain "$ANDROID_NDK/build/cmake/android.toolchain.cmake"
          -DANDROID_ABI=arm64-v8a -DANDROID_PLATFORM=24 -DTENSORK_BUILD_EXAMPLES=ON
      - run: cmake --build --preset standalone --parallel 3
