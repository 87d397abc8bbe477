"""Holds the logmel example, given as the argument, against transformers' features for Whisper."""

import struct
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
ID3V1 = b"TAG" + b"A title".ljust(125, b"\0")


def recording(samples, channels):
    """A rising tone in noise, which fades by 60 dB."""
    time = np.linspace(0, 1, samples)[:, None]
    noise = np.random.default_rng(samples).normal(0, 300, (samples, channels))
    tone = 20000 * np.sin(samples * time**2 / np.arange(1, channels + 1))
    return ((tone + noise) * 1e-3**time).astype("<i2")


def flac_of_depth(samples, bits, rate):
    """From 16-bit samples, through an extensible WAV that says how many of its bits count."""
    width, channels = -(-bits // 8), samples.shape[1]
    wide = samples.astype("<i4") << 16
    data = wide.view(np.uint8).reshape(-1, 4)[:, 4 - width :].tobytes()
    frame = channels * width
    fields = (0xFFFE, channels, rate, rate * frame, frame, 8 * width, 22, bits, 3)
    pcm = bytes.fromhex("0100000000001000800000aa00389b71")
    chunks = b"WAVEfmt " + struct.pack("<IHHIIHHHHI", 40, *fields) + pcm
    chunks += b"data" + struct.pack("<I", len(data)) + data
    wav = b"RIFF" + struct.pack("<I", len(chunks)) + chunks
    return subprocess.run(["flac", "-sc", "-"], input=wav, capture_output=True, check=True).stdout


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

    def encode(self, name, *options):
        """The bytes of in.wav in the format that the name stands for."""
        command = ["ffmpeg", "-v", "error", "-y", "-i", self.folder / "in.wav", *options]
        subprocess.run([*command, f"file:{self.folder / name}"], check=True)
        return (self.folder / name).read_bytes()

    def features_of(self, content, name="saved"):
        (self.folder / name).write_bytes(content)
        result = self.run_on(name)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return np.load(self.folder / "out.npy")

    def test_lossless_files_give_the_features_of_the_wav(self):
        samples = recording(100000, 2) & -16
        self.run_with(samples, 44100)
        expected = np.load(self.folder / "out.npy")
        wav, flac = (self.folder / "in.wav").read_bytes(), self.encode("a.flac")
        files = {
            "unclosed.wav": wav[:40] + bytes(4) + wav[44:],
            "piped.wav": wav[:40] + b"\xff" * 4 + wav[44:],
            "tagged.flac": flac + ID3V1,
            "http:12:30.flac": flac,
            "a.m4a": self.encode("a.m4a", "-c:a", "alac"),
            "a.aiff": self.encode("a.aiff", "-c:a", "pcm_s24be"),
        }
        for bits in (12, 20):
            files[f"{bits}.flac"] = flac_of_depth(samples, bits, 44100)
        for name, content in files.items():
            with self.subTest(name=name):
                np.testing.assert_array_equal(self.features_of(content, name), expected)

    def test_lossy_files_are_heard_to_their_end(self):
        noise = np.random.default_rng(1).normal(0, 3000, (6 * 44100, 1))
        noise[44100:] = 8000 * np.sin(np.arange(5 * 44100) / 10)[:, None]
        self.run_with(noise.astype("<i2"), 44100)
        ogg, mp3 = self.encode("a.ogg"), self.encode("a.mp3", "-q:a", "0", "-write_xing", "0")
        for name, content, seconds in (
            ("no length.mp3", mp3, 6),
            ("tagged.mp3", self.encode("a.mp3") + ID3V1, 6),
            ("joined.mp3", self.encode("a.mp3", "-id3v2_version", "0") * 2, 12),
            ("joined.ogg", ogg + self.encode("b.ogg", "-q:a", "8"), 12),
            ("joined.opus", self.encode("a.opus") + self.encode("b.opus"), 12),
            ("phone.m4a", self.encode("a.m4a"), 6),
            ("phone.webm", self.encode("a.webm"), 6),
        ):
            with self.subTest(name=name):
                loudest = self.features_of(content, name).max(axis=0)
                heard = np.count_nonzero(loudest > loudest.min() + 0.5) / 100
                self.assertAlmostEqual(heard, seconds, delta=0.1)

    def test_part_of_a_recording_is_refused(self):
        self.run_with(recording(6 * 44100, 1), 44100)
        (self.folder / "out.npy").unlink()
        files = {"two rates.ogg": self.encode("a.ogg") + self.encode("b.ogg", "-ar", "22050")}
        for name, *options in (("a.flac",), ("a.mp3",), ("a.m4a", "-movflags", "faststart")):
            whole = self.encode(name, *options)
            files[f"cut {name}"] = whole[: len(whole) // 2]
        for name in ("a.flac", "a.ogg", "a.mp3", "a.m4a"):
            whole = self.encode(name)
            third = len(whole) // 3
            files[f"holed {name}"] = whole[:third] + bytes(third) + whole[2 * third :]
        for name, content in files.items():
            with self.subTest(name=name):
                (self.folder / name).write_bytes(content)
                result = self.run_on(name)
                self.assertEqual(result.returncode, 1)
                self.assertRegex(result.stderr, "damaged|cut short|change")
        self.assertFalse((self.folder / "out.npy").exists())

    def test_refusals_name_the_cause(self):
        (self.folder / "text.wav").write_text("not sound")
        self.run_with(recording(1000, 1))
        (self.folder / "out.npy").unlink()
        for result, cause in (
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
