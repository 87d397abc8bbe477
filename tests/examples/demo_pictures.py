"""Gives the demo, named as the argument, pictures as cameras and editors save them."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

PROGRAM = sys.argv.pop()
ORIENTATION = 0x112
HUFFMAN_TABLE, START_OF_SCAN = 0xC4, 0xDA


def ramps():
    """A picture that no turn or reflection leaves alone."""
    y, x = np.mgrid[:48, :80]
    return Image.fromarray(np.dstack([3 * x, 5 * y, 255 - x - y]).astype(np.uint8))


def without_huffman_tables(jpeg):
    kept, at = jpeg[:2], 2
    while jpeg[at + 1] != START_OF_SCAN:
        end = at + 2 + int.from_bytes(jpeg[at + 2 : at + 4], "big")
        kept += jpeg[at:end] if jpeg[at + 1] != HUFFMAN_TABLE else b""
        at = end
    return kept + jpeg[at:]


class Pictures(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def run_on(self, path, second=None):
        command = [PROGRAM, self.folder / "out.png", path, second or path]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    def expect_first_panel(self, path, expected, second=None):
        self.assertEqual(self.run_on(path, second).returncode, 0)
        expected = np.array(expected.convert("RGB"), int)
        with Image.open(self.folder / "out.png") as sheet:
            found = np.array(sheet)[: expected.shape[0], : expected.shape[1]]
        np.testing.assert_allclose(found, expected, rtol=0, atol=2)

    def test_every_orientation_comes_upright(self):
        for orientation in range(1, 9):
            with self.subTest(orientation=orientation):
                exif, path = Image.Exif(), self.folder / "phone.jpg"
                exif[ORIENTATION] = orientation
                ramps().save(path, exif=exif)
                with Image.open(path) as stored:
                    self.expect_first_panel(path, ImageOps.exif_transpose(stored))

    def test_a_webcams_frame_has_no_huffman_tables(self):
        whole, frame = self.folder / "whole.jpg", self.folder / "frame.jpg"
        ramps().save(whole)
        frame.write_bytes(without_huffman_tables(whole.read_bytes()))
        self.assertLess(frame.stat().st_size, whole.stat().st_size)
        with Image.open(whole) as expected:
            self.expect_first_panel(frame, expected)

    def test_transparent_pixels_lie_over_white(self):
        picture = ramps()
        picture.putalpha(ramps().getchannel(0))
        for mode in ("RGBA", "LA", "P"):
            with self.subTest(mode=mode):
                path = self.folder / "cut out.png"
                picture.convert(mode).save(path)
                with Image.open(path) as stored:
                    white = Image.new("RGBA", picture.size, "white")
                    self.expect_first_panel(
                        path, Image.alpha_composite(white, stored.convert("RGBA"))
                    )

    def test_the_hybrid_of_a_picture_with_itself_is_that_picture(self):
        pixels = np.random.default_rng(1).integers(0, 256, (330, 340, 3), np.uint8)
        Image.fromarray(pixels).save(self.folder / "noise.png")
        self.assertEqual(self.run_on(self.folder / "noise.png").returncode, 0)
        with Image.open(self.folder / "out.png") as sheet:
            found = np.array(sheet)[:330].tobytes()
        self.assertEqual([found.count(row.tobytes()) for row in pixels], [3] * 330)

    def test_a_picture_of_70000_columns_is_cropped_or_refused(self):
        pixels = np.random.default_rng(1).integers(0, 256, (2, 70000, 4), np.uint8)
        pixels[..., 3] = 255
        strip, part = self.folder / "strip.png", self.folder / "part.png"
        Image.fromarray(pixels).save(strip)
        Image.fromarray(pixels[:, :100]).save(part)
        self.expect_first_panel(strip, Image.fromarray(pixels[:, 34950:35050]), part)
        result = self.run_on(strip)
        self.assertEqual(result.returncode, 1)
        self.assertIn("32767 pixels", result.stderr)

    def test_whole_files_are_taken_and_cut_ones_refused(self):
        picture = Image.fromarray(np.random.default_rng(1).integers(0, 256, (99, 131, 3), np.uint8))
        for name, mode, options in (
            ("plain.jpg", "RGB", {}),
            ("progressive.jpg", "RGB", {"progressive": True}),
            ("restarts.jpg", "RGB", {"restart_marker_rows": 1}),
            ("grey.jpg", "L", {}),
            ("print.jpg", "CMYK", {}),
            ("a.png", "RGB", {}),
            ("a.bmp", "RGB", {}),
            ("a.gif", "P", {}),
        ):
            path = self.folder / name
            picture.convert(mode).save(path, **options)
            whole = path.read_bytes()
            for percent in (100, 95, 60, 30):
                with self.subTest(name=name, percent=percent):
                    path.write_bytes(whole[: len(whole) * percent // 100])
                    result = self.run_on(path)
                    self.assertEqual(result.returncode, percent < 100)
                    self.assertEqual(name in result.stderr, percent < 100)

    def test_what_is_no_picture_is_refused(self):
        ramps().save(self.folder / "whole.png")
        whole = (self.folder / "whole.png").read_bytes()
        for name, content in (("cut.png", whole[:100]), ("empty.jpg", b""), ("a.jpg", b"text")):
            with self.subTest(name=name):
                (self.folder / name).write_bytes(content)
                result = self.run_on(self.folder / name)
                self.assertEqual(result.returncode, 1)
                self.assertIn(name, result.stderr)


unittest.main()
