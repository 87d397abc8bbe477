# shellcheck shell=bash
# Shared by the scripts in this folder and by .ci/run.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
jobs=$(getconf _NPROCESSORS_ONLN)

# Installs those of the named Debian packages that are missing. On other systems it lists them.
need_packages() {
    if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
        echo "If the build fails, install your system's equivalents of: $*" >&2
        return
    fi
    local package missing=() as_root=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) =~ (^|$'\n')installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing: ${missing[*]}"
    if ((EUID != 0)); then
        command -v sudo >/dev/null || { echo "Run as root: apt-get install ${missing[*]}" >&2 && exit 1; }
        as_root=(sudo)
    fi
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

need_build_packages() {
    need_packages gcc libc6-dev make cmake pkg-config libfftw3-dev "$@"
}

picture_packages=(libgdk-pixbuf-2.0-dev shared-mime-info libcairo2-dev)
# shellcheck disable=SC2034 # the scripts that read this file use it
example_packages=("${picture_packages[@]}" libavformat-dev libavcodec-dev libswresample-dev)

# Reads a build's output, and prints each tenth of the way.
show_progress() {
    local line shown=0
    while read -r line; do
        [[ $line =~ ^\[\ *([0-9]+)%\] ]] || continue
        ((BASH_REMATCH[1] / 10 > shown)) || continue
        shown=$((BASH_REMATCH[1] / 10))
        printf ' %d%%' $((10 * shown))
    done
    echo
}

# These three show only progress, warnings and errors.

# configure FOLDER [CMAKE OPTION...]
configure() {
    cmake -S "$root" -B "$1" --log-level=WARNING "${@:2}" >/dev/null
}

# compile FOLDER [TARGET...]
compile() {
    printf 'Building in %s' "$1"
    # Ninja prints the compiler's messages among its own.
    NINJA_STATUS='[%p] ' cmake --build "$1" --parallel "$jobs" ${2:+--target "${@:2}"} |
        tee "$1/build.log" | show_progress ||
        { grep -v '^\[' "$1/build.log" >&2; return 1; }
}

# build FOLDER [CMAKE OPTION...]
build() {
    configure "$@"
    compile "$1"
}
