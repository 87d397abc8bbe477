/* Makes a hybrid image, with the coarse structure of one picture and the detail of another. Then it
 * recovers the frequency mask that mixed them from the hybrid alone, by gradient descent.
 *
 * Usage: demo OUTPUT.png [A B] */
#include "check.h"
#include "pictures.h"
#include "sheet.h"

#include <math.h>
#include <stdbool.h>

enum { RGB = 3, STEPS = 30 };
enum { FIRST, SECOND, HYBRID, TRUE_MASK, RECOVERED_MASK, LOSSES }; /* the panels */

static const double cutoff = 0.025; /* cycles per pixel */

static const tensork_fft_opts planes = {TENSORK_FFT_AXES(1, 2), .norm = TENSORK_NORM_ORTHO};

typedef struct scene {
    int64_t height, width, bins;
    tensork_tensor spectra[2];    /* [RGB, height, bins] */
    tensork_tensor mixed;         /* likewise */
    tensork_tensor hybrid, guess; /* [RGB, height, width] */
    sheet sheet;
} scene;

/* The part of a panel that a picture fills. */
static tensork_tensor frame(const scene *s, int index, const char *caption) {
    const tensork_tensor panel = open_panel(&s->sheet, index, caption),
                         rows = tensork_view_slice(&panel, 0, 0, s->height, 1);
    return tensork_view_slice(&rows, 1, 0, s->width, 1);
}

static tensork_tensor new_mask(const scene *s) {
    const tensork_tensor mask =
        tensork_zeros(NULL, TENSORK_FLOAT32, TENSORK_DIMS(s->height, s->bins));
    check(mask.status);
    return mask;
}

/* Crops the middle of a picture into its panel, and transforms that. */
static void take_picture(scene *s, int index, const char *caption, tensork_tensor picture) {
    const int64_t top = (picture.dims[0] - s->height) / 2, left = (picture.dims[1] - s->width) / 2;
    const tensork_tensor rows = tensork_view_slice(&picture, 0, top, top + s->height, 1);
    const tensork_tensor cropped = tensork_view_slice(&rows, 1, left, left + s->width, 1),
                         place = frame(s, index, caption);
    s->spectra[index] = tensork_empty_like(NULL, &s->mixed);
    check(tensork_copy(NULL, &cropped, &place));
    check(tensork_transpose(NULL, &cropped, TENSORK_AXES(2, 0, 1), &s->guess));
    check(tensork_fft_r2c(NULL, &s->guess, &planes, &s->spectra[index]));
    tensork_release(&picture);
}

static scene set_scene(tensork_tensor a, tensork_tensor b) {
    check(a.status ? a.status : b.status);
    scene s = {.height = a.dims[0] < b.dims[0] ? a.dims[0] : b.dims[0],
               .width = a.dims[1] < b.dims[1] ? a.dims[1] : b.dims[1]};
    s.bins = s.width / 2 + 1;
    s.mixed = tensork_empty(NULL, TENSORK_COMPLEX64, TENSORK_DIMS(RGB, s.height, s.bins));
    s.hybrid = tensork_empty(NULL, TENSORK_FLOAT32, TENSORK_DIMS(RGB, s.height, s.width));
    s.guess = tensork_empty_like(NULL, &s.hybrid);
    s.sheet = new_sheet(s.height, s.width);
    take_picture(&s, FIRST, "A gives the low frequencies", a);
    take_picture(&s, SECOND, "B gives the high frequencies", b);
    return s;
}

/* 0 takes a frequency from the first picture, and 1 from the second. */
static tensork_tensor high_pass_mask(const scene *s) {
    const tensork_tensor mask = new_mask(s);
    float *weight = mask.data;
    for (int64_t row = 0; row < s->height; row++) {
        for (int64_t bin = 0; bin < s->bins; bin++) {
            const double frequency = hypot(remainder((double)row / (double)s->height, 1),
                                           (double)bin / (double)s->width);
            *weight++ = (float)(1 - exp(-0.5 * pow(frequency / cutoff, 2)));
        }
    }
    return mask;
}

static void render(const scene *s, const tensork_tensor *mask, const tensork_tensor *image) {
    check(tensork_lerp(NULL, &s->spectra[0], &s->spectra[1], mask, &s->mixed));
    check(tensork_fft_c2r(NULL, &s->mixed, &planes, image));
}

/* The loss's curvature in each weight is the power by which the pictures differ at that frequency.
 * It spans many orders of magnitude, so each weight gets a rate of its own. */
static tensork_tensor learning_rates(const scene *s, const tensork_tensor *mask) {
    const tensork_tensor rates = new_mask(s);
    check(tensork_axpby(NULL, -1, &s->spectra[0], 1, &s->spectra[1], &s->mixed));
    check(tensork_lerp_grad(NULL, &s->spectra[0], &s->spectra[1], mask, &s->mixed, NULL, NULL,
                            &rates));
    for (float *rate = rates.data; rate < (float *)rates.data + tensork_numel(&rates); rate++)
        *rate = 0.3F / (*rate + 1e-4F);
    return rates;
}

/* One step of descent, from the guess's error back to the mask. The plan keeps the rates alive, and
 * any failure within the recording comes back from its end. */
static tensork_plan *record_descent(const scene *s, const tensork_tensor *mask) {
    tensork_tensor rates = learning_rates(s, mask);
    check(tensork_record_begin(NULL));
    const tensork_tensor gradient = tensork_temporary(NULL, mask->dtype, mask->rank, mask->dims);
    (void)tensork_fft_c2r_grad(NULL, &s->guess, &planes, &s->mixed);
    (void)tensork_lerp_grad(NULL, &s->spectra[0], &s->spectra[1], mask, &s->mixed, NULL, NULL,
                            &gradient);
    (void)tensork_mul(NULL, &gradient, &rates, &gradient);
    (void)tensork_axpby(NULL, 1, mask, -1, &gradient, mask);
    tensork_plan *descent = NULL;
    check(tensork_record_end(NULL, 0, NULL, &descent));
    tensork_release(&rates);
    return descent;
}

static tensork_tensor recover_mask(const scene *s, double *losses) {
    const tensork_tensor mask = new_mask(s);
    tensork_plan *descent = record_descent(s, &mask);
    check(tensork_fill(NULL, 0.5, &mask));
    for (int step = 0; step <= STEPS; step++) {
        render(s, &mask, &s->guess);
        losses[step] =
            squared_distance(&s->guess, &s->hybrid, &s->guess) / (double)tensork_numel(&s->guess);
        if (step % 5 == 0)
            printf("step %2d  loss %.3e\n", step, losses[step]);
        check(tensork_plan_run_arrays(descent, 0, NULL, NULL));
    }
    tensork_plan_destroy(descent);
    return mask;
}

/* For each pixel along a side of a panel, the nearest bin of a transform of that length. Frequency
 * 0 is in the middle, and a panel's height spans six cutoffs. */
static tensork_tensor nearest_bins(const sheet *s, int64_t pixels, int64_t length, bool is_halved) {
    const tensork_tensor bins = tensork_empty(NULL, TENSORK_INT64, TENSORK_DIMS(pixels));
    check(bins.status);
    for (int64_t i = 0; i < pixels; i++) {
        const double frequency = 3 * cutoff * (double)(2 * i - pixels) / (double)s->height;
        const int64_t bin = (int64_t)(fmin(fabs(frequency), 0.5) * (double)length + 0.499);
        ((int64_t *)bins.data)[i] = frequency < 0 && !is_halved ? -bin : bin;
    }
    return bins;
}

/* Enlarges a mask's low frequencies, from dark blue for 0 to yellow for 1. */
static void draw_mask(const scene *s, const tensork_tensor *mask, int index, const char *caption) {
    static const float ends[2][RGB] = {{20, 30, 110}, {250, 215, 80}};
    const tensork_tensor panel = open_panel(&s->sheet, index, caption),
                         dark = tensork_wrap_const(ends[0], sizeof *ends, TENSORK_FLOAT32,
                                                   TENSORK_DIMS(RGB), NULL),
                         light = tensork_wrap_const(ends[1], sizeof *ends, TENSORK_FLOAT32,
                                                    TENSORK_DIMS(RGB), NULL);
    const int64_t height = panel.dims[0], width = panel.dims[1];
    tensork_tensor down = nearest_bins(&s->sheet, height, s->height, false),
                   across = nearest_bins(&s->sheet, width, s->width, true),
                   rows = tensork_empty(NULL, TENSORK_FLOAT32, TENSORK_DIMS(height, s->bins)),
                   weights = tensork_empty(NULL, TENSORK_FLOAT32, TENSORK_DIMS(height, width, 1)),
                   colours = tensork_empty(NULL, TENSORK_FLOAT32, panel.rank, panel.dims);
    check(tensork_take(NULL, mask, 0, &down, &rows));
    check(tensork_take(NULL, &rows, 1, &across, TENSORK_REF(tensork_view_select(&weights, 2, 0))));
    check(tensork_lerp(NULL, &dark, &light, &weights, &colours));
    check(tensork_unary(NULL, TENSORK_OP_ROUND, &colours, &colours));
    check(tensork_copy(NULL, &colours, &panel));
    RELEASE_ALL(&down, &across, &rows, &weights, &colours);
}

static void print_profile(const char *name, const tensork_tensor *mask) {
    const tensork_tensor diagonal = tensork_view_diagonal(mask, 0, 0, 1);
    const int64_t step = diagonal.dims[0] / 64 + 1;
    const tensork_tensor samples = tensork_view_slice(&diagonal, 0, step, 7 * step, step);
    char text[256];
    tensork_format(&samples, text, sizeof text);
    printf("the %s mask along its diagonal: %s\n", name, text);
}

static long long setting(int32_t key) {
    int64_t value = 0;
    check(tensork_context_get(NULL, key, &value));
    return value;
}

int main(int argc, char **argv) {
    if (argc != 2 && argc != 4) {
        (void)fputs("usage: demo OUTPUT.png [A B]\n", stderr);
        return EXIT_FAILURE;
    }
    const tensork_tensor coarse = argc == 4 ? load_picture(argv[2]) : draw_discs();
    scene s = set_scene(coarse, argc == 4 ? load_picture(argv[3]) : draw_rings());
    tensork_tensor mask = high_pass_mask(&s);
    render(&s, &mask, &s.hybrid);
    double losses[STEPS + 1];
    tensork_tensor recovered = recover_mask(&s, losses);

    const tensork_tensor hybrid = frame(&s, HYBRID, "The hybrid of the two"),
                         chart = open_panel(&s.sheet, LOSSES, "The loss at each step of descent");
    check(tensork_unary(NULL, TENSORK_OP_ROUND, &s.hybrid, &s.hybrid)); /* conversion truncates */
    check(tensork_transpose(NULL, &s.hybrid, TENSORK_AXES(1, 2, 0), &hybrid));
    draw_mask(&s, &mask, TRUE_MASK, "The mask, by frequency: blue is A, yellow B");
    draw_mask(&s, &recovered, RECOVERED_MASK, "The mask learnt back from the hybrid");
    plot_losses(&chart, losses, STEPS + 1);
    save_picture(&s.sheet.pixels, argv[1]);

    static const char *const isas[] = {"", "portable", "AVX2", "NEON", "AVX-512"};
    print_profile("true", &mask);
    print_profile("recovered", &recovered);
    printf("ISA %s, %lld threads, plan cache %lld hits and %lld misses\n",
           isas[setting(TENSORK_OPT_ISA)], setting(TENSORK_OPT_THREADS),
           setting(TENSORK_STAT_PLAN_HITS), setting(TENSORK_STAT_PLAN_MISSES));
    printf("wrote %s: both pictures, the hybrid, the true and the recovered mask, and the loss\n",
           argv[1]);

    RELEASE_ALL(&s.spectra[0], &s.spectra[1], &s.mixed, &s.hybrid, &s.guess, &s.sheet.pixels, &mask,
                &recovered);
    return EXIT_SUCCESS;
}
