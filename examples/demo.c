/* Makes a hybrid image, with the coarse structure of one picture and the detail of another. Then it
 * recovers the frequency mask that mixed them from the hybrid alone, by gradient descent.
 *
 * Usage: demo OUTPUT.png [A B] */
#include "check.h"
#include "pictures.h"

#include <math.h>

enum { RGB = 3, PANELS = 5, STEPS = 30 };

static const tensork_fft_opts planes = {TENSORK_FFT_AXES(1, 2), .norm = TENSORK_NORM_ORTHO};

typedef struct scene {
    int64_t height, width, bins;
    tensork_tensor spectra[2];    /* [RGB, height, bins] */
    tensork_tensor mixed;         /* likewise */
    tensork_tensor hybrid, guess; /* [RGB, height, width] */
    tensork_tensor sheet;         /* [height, PANELS * width, RGB] bytes */
} scene;

static tensork_tensor panel(const scene *s, int64_t index) {
    return tensork_view_slice(&s->sheet, 1, index * s->width, (index + 1) * s->width, 1);
}

static tensork_tensor new_mask(const scene *s) {
    const tensork_tensor mask =
        tensork_zeros(NULL, TENSORK_FLOAT32, TENSORK_DIMS(s->height, s->bins));
    check(mask.status);
    return mask;
}

/* Crops the middle of a picture into its panel, and transforms that. */
static void take_picture(scene *s, int index, tensork_tensor picture) {
    const int64_t top = (picture.dims[0] - s->height) / 2, left = (picture.dims[1] - s->width) / 2;
    const tensork_tensor rows = tensork_view_slice(&picture, 0, top, top + s->height, 1);
    const tensork_tensor cropped = tensork_view_slice(&rows, 1, left, left + s->width, 1),
                         place = panel(s, index);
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
    s.sheet = tensork_empty(NULL, TENSORK_UINT8, TENSORK_DIMS(s.height, PANELS * s.width, RGB));
    take_picture(&s, 0, a);
    take_picture(&s, 1, b);
    return s;
}

/* 0 takes a frequency from the first picture, and 1 from the second. */
static tensork_tensor high_pass_mask(const scene *s) {
    const double cutoff = 0.025; /* cycles per pixel */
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

static tensork_tensor recover_mask(const scene *s) {
    const tensork_tensor mask = new_mask(s);
    tensork_tensor gradient = new_mask(s), rates = learning_rates(s, &mask);
    check(tensork_fill(NULL, 0.5, &mask));
    for (int step = 0; step <= STEPS; step++) {
        render(s, &mask, &s->guess);
        const double squares = squared_distance(&s->guess, &s->hybrid, &s->guess);
        if (step % 5 == 0)
            printf("step %2d  loss %.3e\n", step, squares / (double)tensork_numel(&s->guess));
        check(tensork_fft_c2r_grad(NULL, &s->guess, &planes, &s->mixed));
        check(tensork_lerp_grad(NULL, &s->spectra[0], &s->spectra[1], &mask, &s->mixed, NULL, NULL,
                                &gradient));
        check(tensork_mul(NULL, &gradient, &rates, &gradient));
        check(tensork_axpby(NULL, 1, &mask, -1, &gradient, &mask));
    }
    tensork_release(&gradient);
    tensork_release(&rates);
    return mask;
}

/* Draws a mask with frequency 0 in the middle, mirrored to full width. */
static void draw_mask(const scene *s, const tensork_tensor *mask, int64_t index) {
    tensork_tensor shades = new_mask(s);
    check(tensork_roll(NULL, mask, TENSORK_DIMS(s->height / 2, 0), &shades));
    check(tensork_axpby(NULL, 255, &shades, 0, &shades, &shades));
    const tensork_tensor grey = tensork_view_reshape(&shades, TENSORK_DIMS(s->height, s->bins, 1)),
                         place = panel(s, index);
    const tensork_tensor left = tensork_view_slice(&place, 1, s->bins - 1, INT64_MIN, -1);
    const tensork_tensor right = tensork_view_slice(&place, 1, s->bins - 1, s->width, 1);
    const tensork_tensor fitting = tensork_view_slice(&grey, 1, 0, right.dims[1], 1);
    check(tensork_copy(NULL, &grey, &left));
    check(tensork_copy(NULL, &fitting, &right));
    tensork_release(&shades);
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
    tensork_tensor recovered = recover_mask(&s);

    const tensork_tensor middle = panel(&s, 2);
    check(tensork_transpose(NULL, &s.hybrid, TENSORK_AXES(1, 2, 0), &middle));
    draw_mask(&s, &mask, 3);
    draw_mask(&s, &recovered, 4);
    save_picture(&s.sheet, argv[1]);

    static const char *const isas[] = {"", "portable", "AVX2", "NEON", "AVX-512"};
    print_profile("true", &mask);
    print_profile("recovered", &recovered);
    printf("ISA %s, %lld threads, plan cache %lld hits and %lld misses\n",
           isas[setting(TENSORK_OPT_ISA)], setting(TENSORK_OPT_THREADS),
           setting(TENSORK_STAT_PLAN_HITS), setting(TENSORK_STAT_PLAN_MISSES));
    printf("wrote %s: both pictures, the hybrid, the true mask and the recovered one\n", argv[1]);

    tensork_tensor *owners[] = {&s.spectra[0], &s.spectra[1], &s.mixed, &s.hybrid,
                                &s.guess,      &s.sheet,      &mask,    &recovered};
    for (size_t i = 0; i < sizeof owners / sizeof owners[0]; i++)
        tensork_release(owners[i]);
    return EXIT_SUCCESS;
}
