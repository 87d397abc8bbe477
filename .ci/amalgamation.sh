#!/usr/bin/env bash
# Builds the amalgamation in each way that the manual shows, and runs the tests on it.
# Usage: amalgamation.sh FOLDER, after the main build. The folder is emptied.
set -euo pipefail
source "$(dirname "$0")/../scripts/common.sh"
work=$1
user=$root/tests/package
rm -rf "$work"

fail() {
    echo "amalgamation: $*" >&2
    exit 1
}

# Prints the manual's block of code in one language.
from_manual() {
    local fence='```'
    sed -n "/^$fence$1\$/,/^$fence\$/{/$fence/!p}" "$root/docs/amalgamation.md"
}

# Makes a project with the amalgamation, a program, and the manual's build files, and enters it.
new_project() {
    "$root/scripts/amalgamate" "$work/$1/tensork"
    cd "$work/$1"
    cp "$user/only_r2c.c" program.c
    from_manual make >Makefile
    from_manual meson >meson.build
}

print_sizes() {
    cc -s program.o tensork/*.o -lm -pthread -o whole
    cc program.o tensork/*.o -lm -pthread -Wl,--gc-sections -o collected
    [[ ! $(nm collected) =~ tk_(formulas|functions|programs|lanes|dsp|reducers)_ ]] ||
        fail "a program with one r2c plan takes kernels that it cannot reach"
    strip collected
    ./collected
    echo "$1: $(($(stat -c %s whole) / 1024)) KiB in all, $(($(stat -c %s collected) / 1024)) KiB for one r2c plan"
}

check_compiler() {
    new_project "$1"
    make -s -j"$jobs" CC="$1" CFLAGS="-O2 -Wall -Werror -fPIC -ffunction-sections -fdata-sections"
    ./program
    print_sizes "$1"
    [[ $("$1" -ffast-math -fsyntax-only tensork/tensork_simd_float.c 2>&1) == *"Add -fno-fast-math"* ]] ||
        fail "$1 -ffast-math was not refused"
    build "$PWD/tests" -D_TENSORK_OBJECTS="$PWD/tensork" -DTENSORK_{WITH_FFTW,WITH_BLAS,BUILD_FFTW3,BUILD_BENCH}=OFF
    TENSORK_TEST_EFFORT=20 ctest --test-dir tests --parallel "$jobs" --output-on-failure --no-tests=error | tail -n 20
    "$root/build/bench/bench_builds" tests/libtensork.so "$root/build/libtensork.so" 0 --toy >/dev/null
}

check_gcc() {
    check_compiler gcc
}

check_clang() {
    check_compiler clang
}

check_plug_in() {
    new_project plug-in
    make -s -j"$jobs" CFLAGS="-O2 -fPIC -ffunction-sections -fdata-sections -DTENSORK_NO_AVX512 -DTENSORK_HIDE_SYMBOLS"
    print_sizes "gcc without AVX-512"
    [[ $(objdump -d program) != *zmm* ]] || fail "TENSORK_NO_AVX512 left AVX-512 in"
    cc -shared program.o tensork/*.o -lm -pthread -o plug-in.so
    [[ $(nm --dynamic --defined-only --format=just-symbols plug-in.so) == main ]] ||
        fail "a plug-in exports our symbols"
}

check_meson() {
    new_project meson
    CC=clang meson setup build >/dev/null
    meson compile -C build >/dev/null
    build/program
}

# Meson gives the flags of each source file to its whole target, so no ISA may depend on a flag.
check_meson_subproject() {
    mkdir -p "$work/subproject/subprojects"
    cd "$work/subproject"
    git clone --quiet "$root" subprojects/tensork
    cp "$user/only_r2c.c" program.c
    cp "$user/meson.build" .
    meson setup build >/dev/null
    meson compile -C build program >/dev/null
    build/program
    qemu-x86_64 -cpu Nehalem build/program
}

check_other_systems() {
    new_project other
    port() {
        make -s -B -j"$jobs" CC="$1" CFLAGS="-O2 -Wall -Werror" LDLIBS="$2"
    }
    port aarch64-linux-gnu-gcc "-lm -pthread -static"
    qemu-aarch64 program
    port "clang --target=wasm32-wasi" "-lm -Wl,-z,stack-size=1048576"
    python3 "$root/cmake/toolchains/run_wasi.py" program
    port x86_64-w64-mingw32-gcc -static
    wine program.exe
    [[ ! $(objdump -d tensork/tensork_{simd,avx512}_*.o) =~ vmov(aps|apd|dqa) ]] ||
        fail "MinGW's code takes its stack to be aligned"
}

for check in gcc clang plug_in meson meson_subproject other_systems; do
    echo "-- $check, at $SECONDS s"
    "check_$check"
done
