/* Any bytes load or are refused. Each input is also tried with its last length and its checksum
 * mended, so that mutations reach FFTW's own parser. */
#include "../../src/core/fnv.h"
#include "memory_file.h"

#include <tensork.h>

#include <fftw3.h>
#include <string.h>

static void try_loading(const void *bytes, size_t size) {
    const tensork_status status = tensork_fft_tuning_load(path_holding(bytes, size));
    if (status != TENSORK_OK && status != TENSORK_ERR_FORMAT && status != TENSORK_ERR_UNSUPPORTED)
        abort();
    fftw_forget_wisdom();
    fftwf_forget_wisdom();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static uint8_t mended[8192];
    try_loading(bytes, size);
    if (size < 24 || size > sizeof mended)
        return 0;
    memcpy(mended, bytes, size);
    uint32_t first = 0;
    memcpy(&first, mended + 12, 4);
    memcpy(mended + 16, &(uint32_t){(uint32_t)size - 24 - first}, 4);
    memcpy(mended + size - 4, &(uint32_t){tk_fnv1a(mended, size - 4)}, 4);
    try_loading(mended, size);
    return 0;
}
