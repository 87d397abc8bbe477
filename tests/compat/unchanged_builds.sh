#!/usr/bin/env bash
# Builds programs that know only FFTW, with their search paths pointed at our folder of links.
# Usage: unchanged_builds.sh FOLDER. Each program fails unless it runs on libtensork.
set -euxo pipefail
links=$(realpath "$1")
users=$(realpath "$(dirname "$0")/users")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# run COMPILER ARGUMENT... links a program as -lfftw3 would, and runs it.
run() {
    LIBRARY_PATH=$links/lib "$@" -lfftw3 -lm -pthread -o user
    if readelf -d user | grep 'NEEDED.*libfftw3'; then return 1; fi
    LD_LIBRARY_PATH=$links ./user
}

CPATH=$links/include run cc "$users/user.c"
run cc -I"$links/include" "$users/user.c" -L"$links"

read -ra flags <<<"$(PKG_CONFIG_PATH=$links/pkgconfig pkg-config --cflags --libs 'fftw3f >= 3.3')"
cc "$users/user.c" "${flags[@]}" -o user
LD_LIBRARY_PATH=$links ./user

cmake -S "$users" -B . -DCMAKE_PREFIX_PATH="$links"
cmake --build .
for way in find_library target variables pkg_config; do "./by_$way"; done

if command -v gfortran; then
    run gfortran -std=f2008 -Wall -Wno-unused-parameter -Werror -I"$links/include" "$users/modern.f90"
    run gfortran -I"$links/include" "$users/legacy.f"
fi

# The rest compares our header with the system's FFTW's.
list_names() {
    echo '#include <fftw3.h>' | cc "$@" -E -dD - | grep -oE '\b(FFTW|fftw[flq]?)_\w+' | sort -u
}
list_names >theirs
list_names -I"$links/include" >ours
[[ -s theirs && -z $(comm -23 theirs ours) ]]
if command -v c++; then
    c++ -c -DIS_CALLER "$users/two_headers.cpp" -o caller.o
    run c++ -I"$links/include" "$users/two_headers.cpp" caller.o
fi
printf '#include <%s.h>\n' complex fftw3 fftw3-mpi >with_mpi.c
if command -v mpicc && mpicc -fsyntax-only with_mpi.c; then
    mpicc -I"$links/include" -Werror -fsyntax-only with_mpi.c
fi
