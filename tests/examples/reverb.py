"""Holds the reverb example, given as the argument, against SciPy's convolution."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
from scipy.io import wavfile
from scipy.signal import fftconvolve

PROGRAM = sys.argv.pop()


def noise(frames, channels):
    return np.random.default_rng(frames).normal(0, 0.1, (frames, channels)).astype(np.float32)


class Reverb(unittest.TestCase):
    def run_with(self, dry, impulse, impulse_rate=48000, rate=48000):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        paths = [folder / name for name in ("in.wav", "impulse.wav", "out.wav")]
        wavfile.write(paths[0], rate, dry)
        wavfile.write(paths[1], impulse_rate, impulse)
        result = subprocess.run([PROGRAM, *paths], capture_output=True, text=True, check=False)
        return result, paths[2]

    def test_results(self):
        for shapes in ((9000, 1, 5000, 1), (4096, 2, 129, 1), (100, 1, 40000, 2), (1, 2, 1, 2)):
            with self.subTest(shapes=shapes):
                dry, impulse = noise(*shapes[:2]), noise(*shapes[2:])
                result, path = self.run_with(dry, impulse)
                self.assertIn("us for each block", result.stdout)
                expected = fftconvolve(dry.astype(float), impulse, axes=0)
                found = wavfile.read(path)[1].reshape(-1, expected.shape[1])
                np.testing.assert_allclose(found, expected, rtol=0, atol=1e-5)

    def test_an_impulse_at_another_rate_keeps_its_times_and_its_gain(self):
        for rate, impulse_rate in ((44100, 48000), (48000, 16000), (22050, 96000)):
            with self.subTest(rate=rate, impulse_rate=impulse_rate):
                click, echo = np.zeros(100, np.float32), np.zeros(impulse_rate // 10, np.float32)
                click[0], echo[impulse_rate // 25] = 1, 0.5
                found_rate, found = wavfile.read(self.run_with(click, echo, impulse_rate, rate)[1])
                self.assertEqual((found_rate, found.argmax()), (rate, rate // 25))
                self.assertAlmostEqual(found.sum(), 0.5, delta=0.005)

    def test_true_stereo(self):
        dry, impulse = noise(3000, 2), noise(700, 4)
        paths = fftconvolve(dry[:, [0, 0, 1, 1]].astype(float), impulse, axes=0)
        found = wavfile.read(self.run_with(dry, impulse)[1])[1]
        np.testing.assert_allclose(found, paths[:, :2] + paths[:, 2:], rtol=0, atol=1e-5)

    def test_the_peak_is_told(self):
        result, _ = self.run_with(np.full(1000, -0.5, np.float32), np.full(40, 0.5, np.float32))
        self.assertIn("peak is 10 times full scale", result.stdout)

    def test_refusals_name_the_cause(self):
        for (result, path), cause in (
            (self.run_with(noise(9, 2), noise(9, 3)), "3 channels"),
            (self.run_with(noise(9, 1), noise(0, 1)), "no samples"),
        ):
            self.assertIn(cause, result.stderr)
            self.assertTrue(result.returncode == 1 and not path.exists())


unittest.main(warnings="ignore")
