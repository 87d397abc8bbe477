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

# build FOLDER [CMAKE OPTION...] configures and builds, showing only warnings and errors.
build() {
    local folder=$1
    shift
    echo "Building in $folder"
    cmake -S "$root" -B "$folder" --log-level=WARNING "$@" >/dev/null
    cmake --build "$folder" --parallel "$jobs" >/dev/null
}
