"""The package `image`."""

import colorsys
import struct
import zlib

import numpy as np
import pytest
import torch as oracle
import torch.nn.functional as F
from PIL import Image

import trepl as torch


@pytest.fixture(autouse=True)
def image(lua, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lua("require 'image'; x = torch.Tensor{{1, 2, 3}, {4, 5, 6}}; rgb = torch.rand(3, 4, 6)")


VALUES = {
    "scale(torch.Tensor{{0, 3, 9}}, 5, 1)": [[0, 1.5, 3, 6, 9]],
    "scale(torch.Tensor{{0, 3, 9}}, 2, 1)": [[1, 7]],
    "scale(torch.Tensor{{0, 16, 0}}, 5, 1, 'bicubic')": [[0, 10, 16, 10, 0]],
    "scale(torch.ByteTensor{{0, 0, 255, 255}}, 7, 1, 'bicubic')": [[0, 0, 0, 128, 255, 255, 255]],
    "scale(torch.ByteTensor{{0, 1}, {1, 2}}, 3, 3)": [[0, 1, 1], [1, 2, 2], [1, 2, 2]],
    "scale(torch.Tensor{{1, 1, 0/0, 1}}, 2, 1)": [[1, np.nan]],
    "scale(x, 2, 1, 'simple')": [[1, 2]],
    "scale(torch.Tensor(1, 3), x)": [[2.5, 3.5, 4.5]],
    "crop(x, 1, 0, 3, 1)": [[2, 3]],
    "crop(x, 'br', 2, 1)": [[5, 6]],
    "crop(x, 'c', 1, 2)": [[2], [5]],
    "crop(torch.Tensor(1, 2), x, 0, 1)": [[4, 5]],
    "translate(x, 1, -1)": [[0, 4, 5], [0, 0, 0]],
    "hflip(x, x)": [[3, 2, 1], [6, 5, 4]],
    "vflip(x)": [[4, 5, 6], [1, 2, 3]],
    "rotate(torch.Tensor{{1, 2}, {3, 4}}, math.pi / 2)": [[2, 4], [1, 3]],
    "rotate(x, math.pi, 'bilinear')": [[6, 5, 4], [3, 2, 1]],
    "warp(x, torch.ones(2, 2, 3), 'simple', true, 'pad', 9)": [[5, 6, 9], [9, 9, 9]],
    "warp(x, torch.zeros(2, 2, 3), 'lanczos')": [[1, 2, 3], [4, 5, 6]],
    "affinetransform(x, torch.eye(2), 'bilinear', {0, 0.5})": [[1, 1.5, 2.5], [4, 4.5, 5.5]],
    "polar(torch.Tensor(4, 1), x)": [[5]] * 4,
    "convolve(x, torch.Tensor{{1, 10}})": [[12, 23], [45, 56]],
    "convolve(x, torch.Tensor{{0, 0, 1}}, 'same')": [[0, 1, 2], [0, 4, 5]],
    "gaussian1D{size = 3, sigma = 1/3}": np.exp([-0.5, 0, -0.5]),
    "gaussian{width = 3, height = 1, sigma = 1/3, amplitude = 2}": 2 * np.exp([[-0.5, 0, -0.5]]),
    "gaussian(2, 1, 5, true)": [[0.25] * 2] * 2,
    "laplacian(3, 1/3)[2]": [0.5 * np.exp(-0.5), 1, 0.5 * np.exp(-0.5)],
    "gaussianpyramid(torch.ones(4, 4), {0.5})[1]": [[1, 1], [1, 1]],
    "erode(torch.Tensor{{0, 1, 1}})": [[0, 0, 1]],
    "dilate(torch.Tensor{{1, 0, 0}})": [[1, 1, 0]],
    "minmax{tensor = x, min = 2, max = 4, saturate = true}": [[0, 0, 0.5], [1, 1, 1]],
    "toDisplayTensor{input = torch.Tensor{{-1, 2}}, symmetric = true}": [[0.25, 1]],
    "toDisplayTensor({x[{{1}}] - 1, x[{{2}}] - 4, x[{{1}}] * 0}, 0, 2)": [
        [[0, 0.5, 1, 0, 0.5, 1], [0, 0, 0, 1, 1, 1]]
    ],
    "toDisplayTensor{input = x:view(2, 1, 3), padding = 1, scaleeach = true}": [
        [0, 0.5, 1, 1] * 2,
        [1] * 8,
    ],
    "rgb2lab(torch.Tensor{1, 0, 0}:view(3, 1, 1)):round():view(3)": [53, 80, 67],
    "rgb2y(torch.ByteTensor{255, 0, 0}:view(3, 1, 1))": [[[76]]],
    "y2jet(torch.Tensor{1, 2}):view(3, 2)": [[0.5, 0.5], [1, 0], [0.5, 0]],
    "drawRect(torch.zeros(3, 3, 4), 1, 1, 3, 3)[1]": [[1, 1, 1, 0], [1, 0, 1, 0], [1, 1, 1, 0]],
}


def test_values_follow_torch7s_conventions(lua):
    for call, expected in VALUES.items():
        found = lua(f"local x = x:clone(); return image.{call}").numpy()
        np.testing.assert_allclose(found, expected, atol=1e-6, err_msg=call)
        assert found.shape == np.shape(expected), call


def test_scaling_interpolates_upwards_and_averages_downwards(lua):
    rgb, larger, smaller = lua("return rgb, image.scale(rgb, 11, 9), image.scale(rgb, '*1/2')")
    batch = oracle.from_numpy(rgb.numpy())[None]
    expected = F.interpolate(batch, (9, 11), mode="bilinear", align_corners=True)
    np.testing.assert_allclose(larger.numpy(), expected[0], atol=1e-6)
    np.testing.assert_allclose(smaller.numpy(), F.avg_pool2d(batch, 2)[0])
    sizes = {"3": (2, 3), "'5x7'": (7, 5), "'^8'": (8, 12), "'*1.5'": (6, 9), "2.9, 3.9": (3, 2)}
    assert {each: lua(f"return image.scale(rgb, {each})").shape[1:] for each in sizes} == sizes


def test_a_result_never_shares_memory_with_its_source(lua):
    for call in ("scale(x, 3, 2)", "crop(x, 0, 0, 3, 2)", "toDisplayTensor(x)", "rotate(x, 0)"):
        assert lua(f"image.{call}:zero(); return x:sum()") == 21, call


def test_colour_spaces(lua):
    rgb, hsv, hsl = lua("rgb[{{}, 1, 1}] = 0; return rgb, image.rgb2hsv(rgb), image.rgb2hsl(rgb)")
    np.testing.assert_allclose(hsv.numpy(), np.vectorize(colorsys.rgb_to_hsv)(*rgb.numpy()))
    hls = np.vectorize(colorsys.rgb_to_hls, "ddd")(*rgb.numpy())
    np.testing.assert_allclose(hsl[[0, 2, 1]].numpy(), hls)
    for space in ("hsv", "hsl", "lab", "yuv"):
        assert lua(f"return image.{space}2rgb(image.rgb2{space}(rgb)):dist(rgb, math.huge)") < 1e-4


@pytest.mark.parametrize("kind", ["float", "double", "byte"])
def test_every_level_survives_loading_and_saving(lua, kind):
    levels = np.arange(256, dtype=np.uint8).repeat(3).reshape(16, 16, 3)
    Image.fromarray(levels).save("my picture.png")
    lua(f"image.save('copy.PNG', image.load('my picture.png', 3, '{kind}'))")
    assert (np.array(Image.open("copy.PNG")) == levels).all()


def test_channels_and_formats(lua):
    Image.new("P", (3, 2), (255, 0, 0)).save("palette.png")
    Image.new("LA", (3, 2)).save("alpha.png")
    lua("image.save('grey.jpg', x / 6); image.save('colour.ppm', rgb * 9 - 4)")
    shapes = {
        "load('palette.png')": (3, 2, 3),
        "load('palette.png', 1)": (2, 3),
        "load('alpha.png', 1)": (1, 2, 3),
        "load('grey.jpg')": (1, 2, 3),
        "load('grey.jpg', 3)": (3, 2, 3),
        "decompress(image.compressJPG(rgb, 90))": (3, 4, 6),
    }
    assert {call: lua(f"return image.{call}").shape for call in shapes} == shapes
    assert (
        lua("return image.load('colour.ppm'):dist((rgb * 9 - 4):clamp(0, 1), math.huge)") < 1 / 255
    )


def test_sixteen_bit_colour_keeps_its_low_bytes(lua):
    def chunk(content):
        return (
            struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))
        )

    header = b"IHDR" + struct.pack(">IIBBBBB", 1, 1, 16, 2, 0, 0, 0)
    pixels = b"IDAT" + zlib.compress(struct.pack(">BHHH", 0, 1, 258, 65535))
    content = b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, (header, pixels, b"IEND")))
    png = torch.tensor(list(content), dtype=torch.uint8)
    found = lua("return image.decompress(png):view(3) * 65535", png=png)
    assert found.tolist() == pytest.approx([1, 258, 65535])


def test_text_is_drawn_on_a_copy(lua):
    plain, drawn = lua("""local plain = torch.zeros(3, 24, 20)
        return plain, image.drawText(plain, 'AB', 2, 2, {color = {0, 255, 0}, bg = {0, 0, 255}})""")
    assert not plain.any() and not drawn[0].any() and 0 < drawn[1].sum() < drawn[2].sum()


ERRORS = {
    "lena()": "trepl comes with no sample pictures",
    "display(x)": "image.save(path, image.toDisplayTensor(images))",
    "load('absent.png')": "absent.png: No such file or directory",
    "load('words.png')": "words.png is damaged, or is none of PNG",
    "load('cut.png')": "cannot read cut.png: image file is truncated",
    "save('kept.jpg', torch.ones(4, 2, 2))": "expected an image of 1 or 3 channels",
    "save('a.xyz', x)": "expected a name that ends in png",
    "scale(x, 2, 2, 'cubic')": "expected 'bilinear' or 'bicubic' or 'simple' as mode",
    "scale(torch.ones(3), 2)": "expected an image of size HxW or KxHxW",
    "crop(x, 1, 0, 4, 1)": "the crop from (1, 0) to (4, 1) is empty or outside",
    "rotate(x)": "expected (src, theta, [mode]): got (torch.DoubleTensor of size 2x3)",
    "rgb2lab(rgb:byte())": "expected floating-point values",
    "toDisplayTensor({x, rgb})": "expected images of one size",
}


def test_errors_say_what_is_wrong_and_lose_nothing(lua, tmp_path):
    lua("image.save('cut.png', torch.rand(3, 9, 9))")
    (tmp_path / "cut.png").write_bytes((tmp_path / "cut.png").read_bytes()[:100])
    for name in ("words.png", "kept.jpg"):
        (tmp_path / name).write_text("words")
    for call, message in ERRORS.items():
        assert message in lua.fails(f"image.{call}")
    assert (tmp_path / "kept.jpg").read_text() == "words"
