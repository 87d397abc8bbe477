#!/usr/bin/env bash
# Builds a program outside the checkout in each way that the manual offers. Usage: packaging.sh FOLDER
set -euo pipefail
source "$(dirname "$0")/../scripts/common.sh"
work=$1
outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT
cp -r "$root/tests/package" "$outside/user"
library_only=(-DTENSORK_WERROR=ON "-DTENSORK_BUILD_"{TESTS,EXAMPLES,BENCH}"=OFF" -DCMAKE_INSTALL_LIBDIR=lib)

fail() {
    echo "packaging: $*" >&2
    exit 1
}

use_with_cmake() {
    local folder
    folder=$(mktemp -d -p "$outside")
    cmake -S "$outside/user" -B "$folder" "$@" >/dev/null
    cmake --build "$folder" --parallel "$jobs" >/dev/null
    "$folder/user"
}

# Installs, moves the prefix, and builds against it where it now is.
try_installed() {
    local prefix=$outside/$1 flags
    cmake --install "$work/$1" --strip --prefix "$outside/before-the-move" >/dev/null
    mv "$outside/before-the-move" "$prefix"
    read -ra flags <<<"$(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --cflags --libs tensork-blas)"
    cc "$outside/user/user.c" "${flags[@]}" -o "$outside/a.out"
    LD_LIBRARY_PATH=$prefix/lib "$outside/a.out"
    use_with_cmake -DCMAKE_PREFIX_PATH="$prefix"
}

build "$work/shared" "${library_only[@]}" -DTENSORK_BUILD_{EXAMPLES,BENCH}=ON
try_installed shared
library=$outside/shared/lib/libtensork.so
size=$(stat -L -c %s "$library")
echo "libtensork.so is $((size / 1024)) KiB stripped"
((size < 2048 * 1024)) || fail "libtensork.so has outgrown 2 MiB"
[[ $(readelf -d "$library") == *"[libtensork.so.0]"* ]] || fail "the SONAME has changed"
for header in "$outside"/shared/include/{tensork.h,tensork/*.h}; do
    gcc -std=c11 -pedantic -Wall -Wextra -Werror -fsyntax-only -x c "$header"
    g++ -std=c++11 -pedantic -Wall -Wextra -Werror -fsyntax-only -x c++ "$header"
done

(cd "$work/shared" && cpack -B "$outside/packages" >/dev/null)
[[ $(dpkg-deb -f "$outside"/packages/*.deb Depends) == *libfftw3* ]] || fail "the .deb lacks its dependencies"
[[ $(tar tf "$outside"/packages/*.tar.gz) == *include/tensork.h* ]] || fail "the tarball lacks the header"

build "$work/shared" -DTENSORK_STATIC_FFTW=ON -DTENSORK_BUILD_BENCH=OFF
ctest --test-dir "$work/shared" --no-tests=error --quiet -R example_stft
[[ $(readelf -d --dyn-syms "$work/shared/libtensork.so") != *fftw* ]] || fail "the private FFTW shows"
cmake "$work/shared" -DTENSORK_STATIC_FFTW=OFF >/dev/null

build "$work/static" "${library_only[@]}" -DBUILD_SHARED_LIBS=OFF -DTENSORK_WITH_OPENMP=
try_installed static
build "$work/static" -DTENSORK_WITH_OPENMP=ON -DTENSORK_BUILD_TESTS=ON
rm -r "$outside/static"
try_installed static
ctest --test-dir "$work/static" --no-tests=error --output-on-failure -R 'threads|process|openmp_host'

git clone --quiet "$root" "$outside/clone"
git -C "$outside/clone" checkout --quiet -B under-test
use_with_cmake -DFROM_GIT="file://$outside/clone"

build "$work/smallest" -DTENSORK_WERROR=ON -DTENSORK_WITH_{FFTW,BLAS,OPENMP}=OFF
TENSORK_TEST_EFFORT=5 ctest --test-dir "$work/smallest" --parallel "$jobs" --output-on-failure

message=$(PKG_CONFIG_LIBDIR=$outside cmake -S "$root" -B "$outside/missing" 2>&1) && fail "FFTW was not missed"
[[ $message == *libfftw3-dev*TENSORK_WITH_FFTW* ]] || fail "unhelpful message: $message"
