// The macros in C++, with variables of several integer types.
#include <tensork.h>

int main(int argc, char **) {
    const size_t rows = static_cast<size_t>(argc) + 1;
    int calls = 0;
    tensork_tensor x = tensork_zeros(nullptr, TENSORK_FLOAT32, TENSORK_DIMS(rows, 3, ++calls));
    const unsigned last = 2;
    const tensork_tensor y = tensork_view_transpose(&x, TENSORK_AXES(last, argc, 0L));
    const bool is_right = calls == 1 && y.rank == 3 && y.dims[1] == 3 && y.dims[2] == 2 &&
                          !tensork_fill(nullptr, 7, TENSORK_REF(tensork_view_select(&x, 0, 1))) &&
                          static_cast<float *>(x.data)[3] == 7;
    tensork_release(&x);
    return !is_right;
}
