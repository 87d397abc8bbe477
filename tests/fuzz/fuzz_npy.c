/* Any bytes load as a sound tensor no larger than the file, or are refused for their content. */
#include "memory_file.h"

#include <tensork.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    tensork_tensor x = tensork_npy_load(NULL, path_holding(bytes, size));
    if (x.status != TENSORK_OK) {
        if (x.status != TENSORK_ERR_FORMAT && x.status != TENSORK_ERR_LIMIT)
            abort();
        return 0;
    }
    char text[200];
    if (!tensork_is_contiguous(&x) || (size_t)x.nbytes > size ||
        tensork_format(&x, text, sizeof text) == 0)
        abort();
    tensork_release(&x);
    return 0;
}
