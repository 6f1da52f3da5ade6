import base64
import io
import math
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from IPython import display
from PIL import Image

import trepl
from tests.fronts import Terminal, run_trepl, without_colour
from trepl.display.pixels import NAN, pixels_to_text


@pytest.fixture
def drawn(monkeypatch, capsys):
    """Gives the pixels that a notebook would get, at one to an element, and the caption."""
    bundles = []
    monkeypatch.setattr(sys.modules["IPython"], "get_ipython", lambda: SimpleNamespace(kernel=1))
    monkeypatch.setattr(display, "publish_display_data", bundles.append)
    monkeypatch.setattr("trepl.display.images._TARGET_SIDE", (1, 1))

    def draw(value, **options):
        assert trepl.show(value, **options) is None
        picture = Image.open(io.BytesIO(base64.b64decode(bundles[-1]["image/png"])))
        return np.asarray(picture), capsys.readouterr().out.removesuffix("\n")

    return draw


def test_a_colour_image_keeps_its_pixels_in_any_layout(drawn, device):
    array = np.random.default_rng(0).integers(10, 200, (5, 6, 3), np.uint8)
    image = trepl.from_numpy(array).to(device)
    planes = image.permute(2, 0, 1)
    for value in (array, image, planes, planes[None], image[None], [planes]):
        pixels, _ = drawn(value)
        assert (pixels[..., :3] == array).all() and (pixels[..., 3] == 255).all()


def test_a_batch_is_a_grid_with_clear_gaps(drawn):
    batch = trepl.arange(5.0).view(5, 1, 1, 1).expand(5, 1, 2, 2)
    pixels, caption = drawn(batch, columns=3)
    assert pixels[::3, ::3, 0].tolist() == [[0, 64, 128], [191, 255, 0]]
    assert pixels[::3, ::3, 3].tolist() == [[255, 255, 255], [255, 255, 0]]
    assert not pixels[2, :, 3].any() and not pixels[:, 2, 3].any()
    assert caption == "[torch.FloatTensor of size 5x1x2x2 as NCHW, black 0, white 4]"


def test_a_list_may_mix_sizes_and_layout_settles_doubt(drawn):
    assert drawn([trepl.ones(2, 5), trepl.ones(3, 4, 2)])[0].shape == (4, 11, 4)
    assert drawn(trepl.ones(3, 5, 5))[0].shape == (5, 5, 4)
    assert drawn(trepl.ones(3, 5, 5), layout="NHW")[0].shape == (5, 17, 4)


@pytest.mark.parametrize(
    ("values", "options", "levels"),
    [
        ([0.2, 0.6], {}, [51, 153]),
        ([-1.0, 0.0, 3.0, math.inf], {}, [0, 64, 255, 255]),
        ([-1.0, 0.0, 3.0], {"value_range": (-1, 1)}, [0, 128, 255]),
        ([True, False], {}, [255, 0]),
        ([7, 7], {}, [255, 255]),
    ],
)
def test_black_and_white(drawn, values, options, levels):
    assert drawn(trepl.tensor([values]), **options)[0][0, :, 0].tolist() == levels


def test_nan_is_marked(drawn):
    pixels, caption = drawn(trepl.tensor([[0.0, math.nan]], requires_grad=True))
    assert tuple(pixels[0, 1, :3]) == NAN and caption.endswith(", 1 NaN]")


def test_huge_input_is_thinned_and_says_so(drawn):
    pixels, caption = drawn(trepl.ones(1).expand(10**6, 10**5))
    assert max(pixels.shape) <= 2048 and "1 pixel in 489" in caption
    assert "the first 256" in drawn(trepl.ones(1).expand(10**6, 1, 2, 2))[1]


@pytest.mark.parametrize(
    ("value", "options", "error", "message"),
    [
        (trepl.ones(5), {}, trepl.SizeError, "expected HW, .*FloatTensor of size 5$"),
        (trepl.ones(2, 8, 5, 5), {}, trepl.SizeError, r"expected .*flatten\(0, 1\)"),
        (trepl.ones(2, 2), {"layout": "CHW"}, trepl.SizeError, "expected CHW, "),
        (trepl.ones(0, 2), {}, trepl.SizeError, "there is nothing to draw"),
        ("cat.png", {}, trepl.TensorTypeError, "expected a dense .*input is str 'cat.png'"),
        ([], {}, trepl.TensorTypeError, "expected a dense"),
        (trepl.ones(2, 2), {"columns": 0}, ValueError, "expected 1 or more: columns is 0"),
        (trepl.ones(2, 2), {"value_range": (1, 1)}, ValueError, "expected two different"),
        (trepl.ones(2, 2), {"layout": "WH"}, ValueError, "expected one of"),
    ],
)
def test_refusals(value, options, error, message):
    with pytest.raises(error, match=f"^show: {message}"):
        trepl.show(value, **options)


@pytest.mark.slow
def test_a_pipe_gets_shades_of_ink_and_a_terminal_half_blocks(tmp_path):
    code = "torch.show(torch.linspace(0, 1, 10).expand(2, 10))"
    assert run_trepl(tmp_path, stdin=code).stdout.splitlines()[1] == " .:-=+*#%@"
    with Terminal(tmp_path) as terminal:
        assert terminal.run(code).splitlines()[0] == "▀" * 10


def test_half_blocks_have_the_pixels_colours_and_fit_the_screen(monkeypatch):
    pixels = np.array([[[255, 0, 0, 255]], [[0, 0, 255, 255]], [[0, 255, 0, 255]]], np.uint8)
    monkeypatch.setenv("COLORTERM", "")
    assert (
        pixels_to_text(pixels, 80, 24, True)
        == "\x1b[38;5;196;48;5;21m▀\x1b[0m\n\x1b[38;5;46m▀\x1b[0m"
    )
    monkeypatch.setenv("COLORTERM", "truecolor")
    assert pixels_to_text(pixels, 80, 24, True).startswith("\x1b[38;2;255;0;0;48;2;0;0;255m▀")
    lines = without_colour(pixels_to_text(np.full((300, 500, 4), 255), 50, 24, True)).splitlines()
    assert lines == ["▀" * 50] * 15
