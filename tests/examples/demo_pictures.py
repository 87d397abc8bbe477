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

    def run_on(self, path):
        command = [PROGRAM, self.folder / "out.png", path, path]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    def expect_first_panel(self, path, expected):
        self.assertEqual(self.run_on(path).returncode, 0)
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
