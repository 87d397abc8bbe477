"""Runs the denoise example, given as the argument, on files."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
from scipy.io import wavfile

PROGRAM = sys.argv.pop()


class Denoise(unittest.TestCase):
    def run_on(self, samples):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        paths = [folder / "in.wav", folder / "out.wav"]
        wavfile.write(paths[0], 16000, samples.astype(np.float32))
        result = subprocess.run([PROGRAM, *paths], capture_output=True, text=True, check=False)
        return result, paths[1]

    def test_the_result_is_cleaner_and_not_delayed(self):
        tone = 0.3 * np.sin(0.2 * np.arange(80000))
        noise = np.random.default_rng(0).normal(0, 0.05, tone.shape)
        rate, found = wavfile.read(self.run_on(tone + noise)[1])
        self.assertEqual(rate, 16000)
        self.assertLess(np.std((found - tone)[40000:-500]), np.std(noise) / 3)

    def test_every_length_is_kept_and_silence_stays(self):
        for frames in (1, 488, 1000, 1001):
            with self.subTest(frames=frames):
                found = wavfile.read(self.run_on(np.zeros((frames, 3)))[1])[1]
                np.testing.assert_array_equal(found, np.zeros((frames, 3), np.float32), strict=True)

    def test_a_nan_is_refused(self):
        result, path = self.run_on(np.array([0, np.nan, 0]))
        self.assertIn("not a number", result.stderr)
        self.assertFalse(path.exists())


unittest.main()
