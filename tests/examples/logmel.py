"""Holds the logmel example, given as the argument, against transformers' features for Whisper."""

import subprocess
import sys
import tempfile
import unittest
import wave
from pathlib import Path

import numpy as np
from scipy.signal import resample_poly
from transformers import WhisperFeatureExtractor

PROGRAM = sys.argv.pop()


def recording(samples, channels):
    """A rising tone in noise, which fades by 60 dB."""
    time = np.linspace(0, 1, samples)[:, None]
    noise = np.random.default_rng(samples).normal(0, 300, (samples, channels))
    tone = 20000 * np.sin(samples * time**2 / np.arange(1, channels + 1))
    return ((tone + noise) * 1e-3**time).astype("<i2")


class Logmel(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def run_on(self, name, *options):
        command = [
            PROGRAM,
            *options,
            *(self.folder / each for each in (name, "out.npy", "out.png")),
        ]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    def run_with(self, samples, rate=16000, options=()):
        with wave.open(str(self.folder / "in.wav"), "wb") as file:
            file.setparams((samples.shape[1], 2, rate, 0, "NONE", ""))
            file.writeframes(samples.tobytes())
        return self.run_on("in.wav", *options)

    def test_features(self):
        for length, channels, rate, mels in (
            (50001, 1, 16000, 80),
            (480000, 2, 16000, 128),
            (1100159, 6, 16000, 80),
            (100, 1, 16000, 80),
            (1500001, 2, 48000, 128),
            (300000, 2, 44100, 80),
            (250000, 1, 8000, 80),
            (90000, 1, 44101, 80),
        ):
            with self.subTest(length=length, channels=channels, rate=rate):
                samples = recording(length, channels)
                options = ("--mels", "128") if mels == 128 else ()
                self.assertEqual(self.run_with(samples, rate, options).returncode, 0)
                mono = resample_poly(samples.mean(axis=1) / 32768, 16000, rate)
                extract = WhisperFeatureExtractor(feature_size=mels)
                expected = extract(mono, sampling_rate=16000, truncation=False).input_features[0]
                found = np.load(self.folder / "out.npy")
                np.testing.assert_allclose(found, expected, rtol=0, atol=1e-3, strict=True)
                self.assertEqual((self.folder / "out.png").read_bytes()[:4], b"\x89PNG")

    def test_refusals_name_the_cause(self):
        (self.folder / "text.wav").write_text("not sound")
        self.run_with(recording(1000, 1))
        (self.folder / "out.npy").unlink()
        whole = (self.folder / "in.wav").read_bytes()
        (self.folder / "unclosed.wav").write_bytes(whole[:40] + bytes(4) + whole[44:])
        for result, cause in (
            (self.run_on("unclosed.wav"), "no samples"),
            (self.run_with(recording(0, 1)), "no samples"),
            (self.run_with(recording(1000, 1), 2**30 + 1), "sample rate"),
            (self.run_on("in.wav", "--mels", "81"), "usage"),
            (self.run_on("absent.wav"), "No such file"),
            (self.run_on("text.wav"), "not recognised"),
        ):
            self.assertEqual(result.returncode, 1)
            self.assertIn(cause, result.stderr)
        self.assertFalse((self.folder / "out.npy").exists())


unittest.main()
