/* The noise suppressor of the example denoise. */
#include "support/heap.h"

#include "../../examples/denoiser.h"

enum { LENGTH = 60000, CHANNELS = 2, SETTLED = 36000 };

/* A steady tone in one channel, and one that comes and goes in the other. */
static float tone_at(int64_t at, int channel) {
    return channel == 1 && at / 9000 % 2 ? 0
                                         : (float)(0.3 * sin((0.11 + 0.4 * channel) * (double)at));
}

static void make_noisy_tones(float (*samples)[CHANNELS]) {
    start_case(0);
    for (int64_t at = 0; at < LENGTH; at++)
        for (int channel = 0; channel < CHANNELS; channel++)
            samples[at][channel] = tone_at(at, channel) + (float)(0.1 * random_real());
}

static double decibels_above_noise(float (*samples)[CHANNELS], int channel, int64_t delay) {
    double signal = 0, noise = 0;
    for (int64_t at = SETTLED; at < LENGTH; at++) {
        signal += pow(tone_at(at - delay, channel), 2);
        noise += pow(samples[at][channel] - tone_at(at - delay, channel), 2);
    }
    return 10 * log10(signal / noise);
}

static void blocks_of_any_size_lose_their_noise_with_no_allocation(void **state) {
    static float noisy[LENGTH][CHANNELS], at_once[LENGTH][CHANNELS], in_blocks[LENGTH][CHANNELS];
    make_noisy_tones(noisy);
    memcpy(at_once, noisy, sizeof noisy);
    memcpy(in_blocks, noisy, sizeof noisy);
    heap h = {0};
    tensork_context *ctx = context_with_threads_on(&h, 1);
    denoiser first = create_denoiser(ctx, CHANNELS), second = create_denoiser(ctx, CHANNELS);

    const int64_t requests = h.requests;
    const size_t system_bytes = system_heap_in_use();
    denoise(&first, at_once[0], LENGTH);
    for (int64_t done = 0, count; done < LENGTH; done += count) {
        count = random_between(0, LENGTH - done < 700 ? LENGTH - done : 700);
        denoise(&second, in_blocks[done], count);
    }
    assert_int_equal(h.requests, requests);
    assert_int_equal(system_heap_in_use(), system_bytes);

    assert_memory_equal(at_once, in_blocks, sizeof noisy);
    for (int channel = 0; channel < CHANNELS; channel++) {
        const double gain = decibels_above_noise(at_once, channel, DENOISER_DELAY) -
                            decibels_above_noise(noisy, channel, 0);
        if (!(gain > 8))
            fail_msg("channel %d gained only %.1f dB", channel, gain);
    }
    destroy_denoiser(&first);
    destroy_denoiser(&second);
    tensork_context_destroy(ctx);
    assert_int_equal(h.live_bytes, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_of_any_size_lose_their_noise_with_no_allocation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
