#!/usr/bin/env bash
# Holds src/ to docs/architecture.md: a layer includes only those below it, and only os knows the system.
set -euo pipefail
cd "$(dirname "$0")/../src"
faults=0

complain() {
    [[ -z $2 ]] || { printf '%s:\n%s\n' "$1" "$2" >&2 && faults=1; }
}

core="os|simd|core|strided|call|kernels"
declare -A below=([os]=os [simd]=os [core]="os|simd" [strided]="os|simd|core" [call]="os|simd|core|strided"
    [kernels]=$core
    [fft]=$core [dsp]="$core|fft" [io]=$core [blas]=$core [compat]="$core|fft|dsp"
    [cuda]="$core|fft" [mpi]="$core|fft")
for layer in */; do
    layer=${layer%/}
    complain "$layer includes what is not below it" \
        "$(grep -rn '^#include "' "$layer" | grep -vE "#include \"($layer|${below[$layer]})/" || true)"
done

standard="assert|errno|float|inttypes|limits|math|stdarg|stdatomic|stdbool|stddef|stdint|stdio|stdlib|string"
dependencies="tensork/[a-z]+|tensork-fftw3/fftw3|fftw3|cblas|cuda|cuda_fp16|cufft|cpuid|emmintrin|immintrin|arm_neon"
complain "system headers outside os" \
    "$(grep -rn --exclude-dir=os '^#include <' . | grep -vE "<($standard|$dependencies)\.h>" || true)"
complain "platform conditionals outside os" \
    "$(grep -rnE --exclude-dir=os '^#.*(WIN32|MINGW|APPLE|__linux|__unix|__wasi|__wasm|__GLIBC)' . || true)"
exit $faults
