"""Every suite, by name. A suite turns one row of its table into cases."""

import arithmetic
import dsp
import ffts
import functions
import ordinary
import products
import sums
import transposes

SUITES = {
    suite.__name__: suite
    for suite in (
        transposes.transpose,
        ffts.fft,
        ffts.lengths,
        arithmetic.lerp,
        arithmetic.arithmetic,
        products.matmul,
        products.fno,
        functions.functions,
        ordinary.ordinary,
        dsp.stft,
        dsp.convolve,
        dsp.dct,
        sums.mul_sum,
        sums.upfirdn,
        sums.take,
    )
}
SUITES["cliffs"] = ordinary.ordinary
RANDOM_ROWS = {
    "functions": functions.random_rows,
    "lengths": ffts.random_length_rows,
    "ordinary": ordinary.random_rows,
}
