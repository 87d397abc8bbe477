#!/usr/bin/env bash
# Builds a program outside the checkout in each way that the manual offers. Usage: packaging.sh CUDA
# CUDA is ON or OFF. One build folder serves most variants, so that the micro-kernels compile once.
set -euo pipefail
source "$(dirname "$0")/../scripts/common.sh"
with_cuda=$1
outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT
user=$root/tests/package

# The path has what has broken packages before.
git clone --quiet "$root" "$outside/build,here/source"
root=$outside/build,here/source
git -C "$root" checkout --quiet -B under-test
work=$root/build

fail() {
    echo "packaging: $*" >&2
    exit 1
}

use_with_cmake() {
    rm -rf "$outside/user"
    cmake -S "$user" -B "$outside/user" "$@" >/dev/null
    cmake --build "$outside/user" --parallel "$jobs" >/dev/null
    ctest --test-dir "$outside/user" --quiet --no-tests=error
}

# use_with_pkg_config PREFIX LIBDIR PACKAGES COMMAND...
use_with_pkg_config() {
    local flags
    read -ra flags <<<"$(PKG_CONFIG_PATH=$1/$2/pkgconfig pkg-config --cflags --libs "$3")"
    "${@:4}" "${flags[@]}" -o "$outside/a.out"
    LD_LIBRARY_PATH=$1/$2 "$outside/a.out"
}

try_prefix() {
    use_with_pkg_config "$1" "$2" tensork-blas gcc "$user/user.c"
    use_with_pkg_config "$1" "$2" tensork-fftw3 gcc "$root/tests/compat/users/user.c"
    bash "$root/tests/compat/unchanged_builds.sh" "$1/$2/tensork-fftw3"
    use_with_pkg_config "$1" "$2" tensork-mpi gcc -DWITH_MPI=1 "$user/optional.c"
    [[ $with_cuda == OFF ]] || use_with_pkg_config "$1" "$2" tensork-cuda gcc -DWITH_CUDA=1 "$user/optional.c"
    use_with_cmake -DCMAKE_PREFIX_PATH="$1" -DWITH_MPI=ON -DWITH_CUDA="$with_cuda"
}

# Installs, and then moves the prefix.
install_as() {
    cmake --install "$work" --strip --prefix "$outside/before-the-move" >/dev/null
    mv "$outside/before-the-move" "$outside/$1"
}

check_shared() {
    build "$work" -DTENSORK_WERROR=ON -DTENSORK_BUILD_TESTS=OFF -DCMAKE_INSTALL_LIBDIR=lib \
        -DTENSORK_WITH_MPI=ON -DTENSORK_WITH_CUDA="$with_cuda" -DCMAKE_CUDA_ARCHITECTURES=90
    install_as shared
    try_prefix "$outside/shared" lib
    [[ $(readelf -d "$outside/shared/lib/libtensork.so") == *"[libtensork.so.0]"* ]] || fail "the SONAME has changed"
    gcc "$root/tests/compat/users/user.c" -lfftw3 -o "$outside/on-fftw"
    LD_LIBRARY_PATH=$outside/shared/lib/tensork-fftw3 "$outside/on-fftw"
    [[ -z $(find "$outside/shared"/{lib,lib/pkgconfig,lib/cmake,include} -maxdepth 1 \
        -name 'libfftw*' -o -iname 'fftw3*') ]] || fail "it hides FFTW"
    ! readelf -d "$outside/shared/lib/libtensork_fftw3.so" | grep NEEDED | grep -vE 'lib[cm]\.so|ld-linux' ||
        fail "libtensork_fftw3 needs more than libc and libm"
    local header compiler strict=(-pedantic -Wall -Wextra -Werror) mpi
    read -ra mpi <<<"$(pkg-config --cflags mpi-c | sed 's/-I/-isystem /g') -DOMPI_SKIP_MPICXX"
    for header in "$outside"/shared/include/{tensork.h,tensork/*.h,tensork-fftw3/fftw3.h}; do
        gcc -std=c11 "${strict[@]}" "${mpi[@]}" -fsyntax-only -x c "$header"
        g++ -std=c++11 "${strict[@]}" "${mpi[@]}" -fsyntax-only -x c++ "$header"
    done
    for compiler in g++ clang++; do
        use_with_pkg_config "$outside/shared" lib tensork $compiler -std=c++11 "${strict[@]}" "$user/macros.cpp"
    done
}

check_packages() {
    local -x GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
    configure "$work"
    [[ $(cd "$work" && cpack -B "$outside/anonymous") == *"no .deb"* && -z $(find "$outside/anonymous" -name '*.deb') ]] ||
        fail "a .deb without a maintainer was not refused"
    git -C "$root" config user.name "Packaging test"
    git -C "$root" config user.email test@libtensork.invalid
    configure "$work"
    (cd "$work" && cpack -B "$outside/packages" && cpack --config CPackSourceConfig.cmake -B "$outside/sources") >/dev/null
    [[ $(tar tf "$outside"/packages/*.tar.gz) == *include/tensork.h* ]] || fail "the tarball lacks the header"
    [[ $(cmake -E tar tf "$outside"/packages/*-amalgamation.zip) == *tensork_core.c* ]] || fail "there is no amalgamation"
    (($(tar tf "$outside"/packages/*.tar.gz | grep -cE 'tensork-fftw3/fftw3.h$|libtensork_fftw3.so$') == 2)) ||
        fail "the tarball lacks libtensork_fftw3"
    diff <(tar tf "$outside"/sources/*.tar.gz | grep -v '/$' | cut -d/ -f2- | sort) <(git -C "$root" ls-files | sort) ||
        fail "the source tarball is not the source"

    local deb=("$outside"/packages/*.deb)
    [[ $(dpkg-deb -f "${deb[0]}" Depends) == *libfftw3* ]] || fail "the .deb lacks its dependencies"
    [[ $(dpkg-deb -I "${deb[0]}" shlibs) == *"libtensork 0 libtensork (>= "* ]] || fail "dependants of the .deb cannot upgrade it"
    lintian --allow-root --fail-on error,warning "${deb[0]}"
    dpkg-deb -x "${deb[0]}" "$outside/deb"
    try_prefix "$outside/deb/usr" "lib/$(gcc -print-multiarch)"
}

# vcpkg has no pkg-config of its own, and puts FFTW's thread functions in the main libraries.
check_vcpkg_layout() {
    local vcpkg=$outside/vcpkg from name
    from=$(pkg-config --variable=libdir fftw3)
    mkdir -p "$vcpkg"/{lib,include}
    cp /usr/include/fftw3.h "$vcpkg/include"
    for name in fftw3 fftw3f; do
        printf 'create %s\naddlib %s\naddlib %s\nsave\n' "$vcpkg/lib/lib$name.a" "$from/lib$name"{,_threads}.a | ar -M
    done
    build "$work" -DCMAKE_PREFIX_PATH="$vcpkg" -DTENSORK_BUILD_BENCH=OFF
    grep -q "$vcpkg/lib/libfftw3.a" "$work/CMakeFiles/tensork.dir/link.txt" || fail "vcpkg's FFTW was passed over"
    ! grep -q _threads "$work/CMakeFiles/tensork.dir/link.txt" || fail "two builds of FFTW are mixed"
    ctest --test-dir "$work" --no-tests=error --quiet -R example_register
}

check_private_fftw() {
    build "$work" -DCMAKE_PREFIX_PATH= -DTENSORK_STATIC_FFTW=ON
    ctest --test-dir "$work" --no-tests=error --quiet -R example_register
    [[ $(readelf -d --dyn-syms "$work/libtensork.so") != *fftw* ]] || fail "the private FFTW shows"
}

check_static() {
    build "$work" -DTENSORK_STATIC_FFTW=OFF -DBUILD_SHARED_LIBS=OFF
    install_as static
    ! nm -g --defined-only "$outside"/static/lib/libtensork{,_[bcm]*}.a | awk 'NF == 3 { print $3 }' | sort | uniq -d | grep . ||
        fail "two static libraries define those names"
    try_prefix "$outside/static" lib
    use_with_pkg_config "$outside/static" lib tensork gcc "$user/only_lerp.c"
    [[ ! $(nm "$outside/a.out") =~ _fft_|_butterflies_|\ fftwf?_ ]] || fail "a program that only calls lerp takes the FFT"

    cmake "$work" -DTENSORK_WITH_OPENMP=ON -DTENSORK_BUILD_TESTS=ON >/dev/null
    cmake --build "$work" --parallel "$jobs" --target test_{threads,process,openmp_host} >/dev/null
    ctest --test-dir "$work" --no-tests=error --output-on-failure -R '^(threads|process|openmp_host)$'
}

check_standalone() {
    build "$work" --preset standalone -DBUILD_SHARED_LIBS=ON -DTENSORK_WITH_{CUDA,MPI}=OFF -DTENSORK_WITH_OPENMP=
    install_as standalone
    local library=$outside/standalone/lib/libtensork.so size
    size=$(stat -L -c %s "$library")
    echo "The standalone libtensork.so is $((size / 1024)) KiB stripped"
    ((size < 2560 * 1024)) || fail "libtensork.so has outgrown 2.5 MiB"
    ! readelf -d "$library" | grep NEEDED | grep -vE 'lib[cm]\.so|ld-linux' || fail "it needs more than libc and libm"

    build "$work" -DTENSORK_WITH_OPENMP=OFF -DTENSORK_BUILD_TESTS=ON
    TENSORK_TEST_EFFORT=5 ctest --test-dir "$work" --parallel "$jobs" --output-on-failure
}

# A parent project builds it with clang and OpenMP, and gcc then links what that installs.
check_subproject() {
    use_with_cmake -DFROM_GIT="file://$root" -DCMAKE_C_COMPILER=clang -DTENSORK_WITH_OPENMP=ON \
        -DTENSORK_INSTALL=ON -DCMAKE_INSTALL_LIBDIR=lib
    cmake --install "$outside/user" --prefix "$outside/by-clang" >/dev/null
    use_with_pkg_config "$outside/by-clang" lib tensork-blas gcc "$user/user.c"
    use_with_cmake -DCMAKE_C_COMPILER=gcc -DCMAKE_PREFIX_PATH="$outside/by-clang"
}

check_missing_fftw() {
    local message
    message=$(PKG_CONFIG_LIBDIR=$outside cmake -S "$root" -B "$outside/missing" 2>&1) && fail "FFTW was not missed"
    [[ $message == *libfftw3-dev*TENSORK_WITH_FFTW* ]] || fail "unhelpful message: $message"
}

for check in shared packages vcpkg_layout private_fftw static standalone subproject missing_fftw; do
    echo "-- $check, at $SECONDS s"
    "check_$check"
done
