/* Writes the log-mel features that Whisper takes, [mels, frames], and optionally a picture of them.
 * A recording of less than 30 seconds is padded to that. */
#include "check.h"
#include "pictures.h"
#include "resample.h"

#include <string.h>

enum { RATE = 16000, SIZE = 400, HOP = 160, BINS = SIZE / 2 + 1, MARGIN = SIZE / 2 };
enum { USUAL_MELS = 80, MOST_MELS = 128, FEWEST_FRAMES = 3000, CHUNK_FRAMES = 500, RGB = 3 };

/* The signal at 16 kHz, between mirrored margins, so that each frame is one plain stretch of it.
 * `heard` gets its length before any padding. */
static tensork_tensor read_signal(const char *path, samples *all, int64_t *heard) {
    recording r = open_recording(path);
    extend(all, MARGIN);
    append_resampled(&r, RATE, all);
    close_recording(&r);
    *heard = all->count - MARGIN;
    const int64_t shortest = (int64_t)FEWEST_FRAMES * HOP,
                  end = MARGIN + (*heard > shortest ? *heard : shortest);
    check(tensork_fill(NULL, 0, TENSORK_REF(extend(all, end + MARGIN - all->count))));
    for (int64_t i = 1; i <= MARGIN; i++) {
        all->first[MARGIN - i] = all->first[MARGIN + i];
        all->first[end - 1 + i] = all->first[end - 1 - i];
    }
    return tensork_wrap(all->first, (size_t)all->count * sizeof(float), TENSORK_FLOAT32,
                        TENSORK_DIMS(all->count), NULL);
}

/* The edges of the bands are evenly spaced on Slaney's mel scale. It is linear up to mel 15, which
 * is 1 kHz, and then rises by a factor of 6.4 every 27 mels. */
static double hertz_at_edge(int edge, int mels) {
    const double highest = 15 + 27 * log(RATE / 2000.0) / log(6.4),
                 mel = highest * edge / (mels + 1);
    return 1000 * (mel < 15 ? mel / 15 : pow(6.4, (mel - 15) / 27));
}

/* Triangles of equal area, [mels, 1, BINS]. */
static tensork_tensor mel_filters(int mels) {
    static float weights[MOST_MELS][BINS];
    for (int band = 0; band < mels; band++) {
        const double low = hertz_at_edge(band, mels), peak = hertz_at_edge(band + 1, mels),
                     high = hertz_at_edge(band + 2, mels);
        for (int bin = 0; bin < BINS; bin++) {
            const double hertz = (double)bin * RATE / SIZE,
                         height =
                             fmin((hertz - low) / (peak - low), (high - hertz) / (high - peak));
            weights[band][bin] = (float)(fmax(height, 0) * 2 / (high - low));
        }
    }
    return tensork_wrap(weights, sizeof weights, TENSORK_FLOAT32, TENSORK_DIMS(mels, 1, BINS),
                        NULL);
}

/* A chunk of frames at a time, so that the spectrum of a long recording is never whole. */
static void compute_energies(const tensork_tensor *signal, const tensork_tensor *energies) {
    tensork_tensor window = hann_window(SIZE),
                   spectra =
                       tensork_empty(NULL, TENSORK_COMPLEX64, TENSORK_DIMS(CHUNK_FRAMES, BINS)),
                   powers = tensork_empty(NULL, TENSORK_FLOAT32, TENSORK_DIMS(CHUNK_FRAMES, BINS));
    const tensork_tensor filters = mel_filters((int)energies->dims[0]);
    const tensork_stft_opts opts = {.hop = HOP, .padding = TENSORK_PAD_NONE};
    for (int64_t first = 0; first < energies->dims[1]; first += CHUNK_FRAMES) {
        const tensork_tensor chunk =
            tensork_view_slice(energies, 1, first, first + CHUNK_FRAMES, 1);
        const int64_t frames = chunk.dims[1];
        const tensork_tensor stretch = tensork_view_slice(signal, 0, first * HOP,
                                                          (first + frames - 1) * HOP + SIZE, 1),
                             spectrum = tensork_view_slice(&spectra, 0, 0, frames, 1),
                             power = tensork_view_slice(&powers, 0, 0, frames, 1);
        check(tensork_stft(NULL, &stretch, &window, &opts, &spectrum));
        check(tensork_unary(NULL, TENSORK_OP_ABS2, &spectrum, &power));
        check(tensork_mul_sum(NULL, &filters, &power, TENSORK_AXES(2), &chunk));
    }
    RELEASE_ALL(&window, &spectra, &powers);
}

/* Returns the largest feature. The smallest is at most 2 below it, which is 80 dB. */
static double take_logarithms(const tensork_tensor *features) {
    double largest = 0;
    const tensork_tensor peak =
        tensork_wrap(&largest, sizeof largest, TENSORK_FLOAT64, 0, NULL, NULL);
    check(tensork_binary_scalar(NULL, TENSORK_OP_MAX, features, 1e-10, features));
    check(tensork_unary(NULL, TENSORK_OP_LOG, features, features));
    check(tensork_binary_scalar(NULL, TENSORK_OP_DIV, features, 4 * log(10), features));
    check(tensork_binary_scalar(NULL, TENSORK_OP_ADD, features, 1, features));
    check(tensork_reduce(NULL, TENSORK_OP_MAX, features, 0, NULL, &peak));
    check(tensork_binary_scalar(NULL, TENSORK_OP_MAX, features, largest - 2, features));
    return largest;
}

/* Time runs to the right, and pitch upward. In a long recording, a column is the loudest of several
 * frames. Red, green and blue each light up over a third of the range, and bytes saturate. */
static void draw(const tensork_tensor *features, double largest, const char *path) {
    enum { BAND_HEIGHT = 3, WIDEST = 6000 };
    const int64_t mels = features->dims[0], pooled = (features->dims[1] + WIDEST - 1) / WIDEST,
                  width = features->dims[1] / pooled;
    tensork_tensor picture = tensork_empty(NULL, TENSORK_UINT8,
                                           TENSORK_DIMS(mels * BAND_HEIGHT, width, RGB)),
                   columns = tensork_empty(NULL, TENSORK_FLOAT32, TENSORK_DIMS(mels, width)),
                   shades = tensork_empty(NULL, TENSORK_FLOAT32, TENSORK_DIMS(mels, 1, width, RGB)),
                   onsets = tensork_empty(NULL, TENSORK_FLOAT32, TENSORK_DIMS(RGB));
    const tensork_tensor groups = tensork_view_unfold(features, 1, pooled, pooled),
                         cells = tensork_view_reshape(&columns, TENSORK_DIMS(mels, 1, width, 1)),
                         upward = tensork_view_slice(&cells, 0, -1, INT64_MIN, -1),
                         bands = tensork_view_reshape(&picture,
                                                      TENSORK_DIMS(mels, BAND_HEIGHT, width, RGB));
    const double gain = 255.0 * RGB / 2;
    check(tensork_reduce(NULL, TENSORK_OP_MAX, &groups, TENSORK_AXES(2), &columns));
    check(tensork_arange(NULL, largest - 2, 2.0 / RGB, &onsets));
    check(tensork_axpby(NULL, gain, &upward, -gain, &onsets, &shades));
    check(tensork_copy(NULL, &shades, &bands));
    save_picture(&picture, path);
    RELEASE_ALL(&picture, &columns, &shades, &onsets);
}

int main(int argc, char **argv) {
    const int options = argc > 2 && strcmp(argv[1], "--mels") == 0 ? 2 : 0,
              paths = argc - 1 - options;
    const int mels = !options || strcmp(argv[2], "80") == 0 ? USUAL_MELS
                     : strcmp(argv[2], "128") == 0          ? MOST_MELS
                                                            : 0;
    if (!mels || paths < 2 || paths > 3) {
        (void)fputs("usage: logmel [--mels 80|128] IN OUT.npy [OUT.png]\n", stderr);
        return EXIT_FAILURE;
    }
    argv += options;
    samples memory = {0};
    int64_t heard = 0;
    const tensork_tensor signal = read_signal(argv[1], &memory, &heard);
    tensork_tensor features =
        tensork_empty(NULL, TENSORK_FLOAT32, TENSORK_DIMS(mels, (signal.dims[0] - SIZE) / HOP));
    check(features.status);
    compute_energies(&signal, &features);
    free(memory.first);
    const double largest = take_logarithms(&features);
    check(tensork_npy_save(NULL, &features, argv[2]));
    if (paths == 3)
        draw(TENSORK_REF(tensork_view_slice(&features, 1, 0, 1 + (heard - 1) / HOP, 1)), largest,
             argv[3]);
    tensork_release(&features);
    return EXIT_SUCCESS;
}
