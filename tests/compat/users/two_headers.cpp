// Compiled twice: once with our header, and once with FFTW's. The two objects must link.
#include <fftw3.h>

int size_of(fftw_r2r_kind kind, fftw_iodim narrow, const fftwf_iodim64 *wide, fftw_plan plan,
            fftw_complex *z, fftw_write_char_func write);

#ifdef IS_CALLER
int main() {
    const fftwf_iodim64 wide = {3, 1, 1};
    return size_of(FFTW_DHT, fftw_iodim{5, 1, 1}, &wide, nullptr, nullptr, nullptr) != 10;
}
#else
#define VERB execute
static void (*const expands_its_argument)(fftw_plan) = FFTW_MANGLE_DOUBLE(VERB);

int size_of(fftw_r2r_kind kind, fftw_iodim narrow, const fftwf_iodim64 *wide, fftw_plan,
            fftw_complex *, fftw_write_char_func) {
    return expands_its_argument ? kind + narrow.n + static_cast<int>(wide->n) : 0;
}
#endif
