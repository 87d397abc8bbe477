/* Writes the [80, 3000] log-mel features that Whisper takes for a recording's first 30 seconds, and
 * optionally a picture of them. */
#include "check.h"
#include "pictures.h"

#include <math.h>

#include <sndfile.h>

enum { RATE = 16000, SIZE = 400, HOP = 160, BINS = SIZE / 2 + 1, MELS = 80, FRAMES = 3000 };
enum { SAMPLES = FRAMES * HOP, RGB = 3 };

/* Mixes the channels down, and pads with silence. Returns the number of samples that were read. */
static int64_t read_recording(const char *path, const tensork_tensor *signal) {
    SF_INFO info = {0};
    SNDFILE *file = sf_open(path, SFM_READ, &info);
    if (!file)
        give_up("read", path, sf_strerror(NULL));
    if (info.samplerate != RATE) {
        char reason[100];
        (void)snprintf(reason, sizeof reason,
                       "its sample rate is %d Hz, but Whisper needs %d Hz (16 kHz); resample it",
                       info.samplerate, RATE);
        give_up("use", path, reason);
    }
    tensork_tensor channels =
        tensork_zeros(NULL, TENSORK_FLOAT32, TENSORK_DIMS(SAMPLES, info.channels));
    check(channels.status);
    const int64_t samples = sf_readf_float(file, channels.data, SAMPLES);
    if (sf_error(file))
        give_up("read", path, sf_strerror(file));
    if (samples == 0)
        give_up("use", path, "it holds no samples, or its recorder never finished its header");
    (void)sf_close(file);
    check(tensork_reduce(NULL, TENSORK_OP_MEAN, &channels, TENSORK_AXES(1), signal));
    tensork_release(&channels);
    return samples;
}

/* The edges of the bands are evenly spaced on Slaney's mel scale. It is linear up to mel 15, which
 * is 1 kHz, and then rises by a factor of 6.4 every 27 mels. */
static double hertz_at_edge(int edge) {
    const double highest = 15 + 27 * log(RATE / 2000.0) / log(6.4),
                 mel = highest * edge / (MELS + 1);
    return 1000 * (mel < 15 ? mel / 15 : pow(6.4, (mel - 15) / 27));
}

/* Triangles of equal area, [MELS, BINS]. */
static tensork_tensor mel_filters(void) {
    static float weights[MELS][BINS];
    for (int band = 0; band < MELS; band++) {
        const double low = hertz_at_edge(band), peak = hertz_at_edge(band + 1),
                     high = hertz_at_edge(band + 2);
        for (int bin = 0; bin < BINS; bin++) {
            const double hertz = (double)bin * RATE / SIZE,
                         height =
                             fmin((hertz - low) / (peak - low), (high - hertz) / (high - peak));
            weights[band][bin] = (float)(fmax(height, 0) * 2 / (high - low));
        }
    }
    return tensork_wrap(weights, sizeof weights, TENSORK_FLOAT32, TENSORK_DIMS(MELS, BINS), NULL);
}

/* Returns the largest feature. The smallest is at most 2 below it, which is 80 dB. */
static double compute_features(const tensork_tensor *signal, const tensork_tensor *features) {
    tensork_tensor window = hann_window(SIZE),
                   spectrum =
                       tensork_empty(NULL, TENSORK_COMPLEX64, TENSORK_DIMS(FRAMES + 1, BINS)),
                   power = tensork_empty(NULL, TENSORK_FLOAT32, TENSORK_DIMS(FRAMES, BINS));
    const tensork_tensor filters = mel_filters(),
                         kept = tensork_view_slice(&spectrum, 0, 0, FRAMES, 1),
                         by_bin = tensork_view_transpose(&power, 0, NULL);
    check(tensork_stft(NULL, signal, &window, &(tensork_stft_opts){.hop = HOP}, &spectrum));
    check(tensork_unary(NULL, TENSORK_OP_ABS2, &kept, &power));
    check(tensork_matmul(NULL, &filters, &by_bin, features));

    double largest = 0;
    const tensork_tensor peak =
        tensork_wrap(&largest, sizeof largest, TENSORK_FLOAT64, 0, NULL, NULL);
    check(tensork_binary_scalar(NULL, TENSORK_OP_MAX, features, 1e-10, features));
    check(tensork_unary(NULL, TENSORK_OP_LOG, features, features));
    check(tensork_binary_scalar(NULL, TENSORK_OP_DIV, features, 4 * log(10), features));
    check(tensork_binary_scalar(NULL, TENSORK_OP_ADD, features, 1, features));
    check(tensork_reduce(NULL, TENSORK_OP_MAX, features, 0, NULL, &peak));
    check(tensork_binary_scalar(NULL, TENSORK_OP_MAX, features, largest - 2, features));
    RELEASE_ALL(&window, &spectrum, &power);
    return largest;
}

/* Time runs to the right, and pitch upward. Red, green and blue each light up over a third of the
 * range, and the copy to bytes saturates. */
static void draw(const tensork_tensor *features, double largest, int64_t frames, const char *path) {
    enum { BAND_HEIGHT = 3 };
    tensork_tensor picture = tensork_empty(NULL, TENSORK_UINT8,
                                           TENSORK_DIMS((int64_t)MELS * BAND_HEIGHT, frames, RGB)),
                   shades =
                       tensork_empty(NULL, TENSORK_FLOAT32, TENSORK_DIMS(MELS, 1, frames, RGB)),
                   onsets = tensork_empty(NULL, TENSORK_FLOAT32, TENSORK_DIMS(RGB));
    const tensork_tensor cells = tensork_view_reshape(features, TENSORK_DIMS(MELS, 1, FRAMES, 1)),
                         heard = tensork_view_slice(&cells, 2, 0, frames, 1),
                         upward = tensork_view_slice(&heard, 0, -1, INT64_MIN, -1),
                         bands = tensork_view_reshape(&picture,
                                                      TENSORK_DIMS(MELS, BAND_HEIGHT, frames, RGB));
    const double gain = 255.0 * RGB / 2;
    check(tensork_arange(NULL, largest - 2, 2.0 / RGB, &onsets));
    check(tensork_axpby(NULL, gain, &upward, -gain, &onsets, &shades));
    check(tensork_copy(NULL, &shades, &bands));
    save_picture(&picture, path);
    RELEASE_ALL(&picture, &shades, &onsets);
}

int main(int argc, char **argv) {
    if (argc != 3 && argc != 4) {
        (void)fputs("usage: logmel IN.wav OUT.npy [OUT.png]\n", stderr);
        return EXIT_FAILURE;
    }
    tensork_tensor signal = tensork_empty(NULL, TENSORK_FLOAT32, TENSORK_DIMS(SAMPLES)),
                   features = tensork_empty(NULL, TENSORK_FLOAT32, TENSORK_DIMS(MELS, FRAMES));
    const int64_t samples = read_recording(argv[1], &signal);
    const double largest = compute_features(&signal, &features);
    check(tensork_npy_save(NULL, &features, argv[2]));
    if (argc == 4)
        draw(&features, largest, 1 + (samples - 1) / HOP, argv[3]);
    RELEASE_ALL(&signal, &features);
    return EXIT_SUCCESS;
}
