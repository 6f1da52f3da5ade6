import base64
import io
import math
import re
import tracemalloc
from html import unescape

import numpy as np
import pytest
from PIL import Image

import trepl
from trepl.core import dtypes
from trepl.display import pixels
from trepl.display.arrays import printable
from trepl.display.html import container_html, tensor_bundle
from trepl.display.tensor_stats import TensorStats
from trepl.engine.tensor import primitives


def markup_of(tensor):
    bundle = tensor_bundle(printable(tensor))
    assert bundle["text/plain"] == repr(tensor)
    return bundle["text/html"]


def words(markup):
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", markup)).split()).replace(" ,", ",")


def test_a_matrix_has_its_type_values_and_statistics(device):
    matrix = trepl.tensor([[1.5, math.nan], [-math.inf, -2.0]], device=device, requires_grad=True)
    kind = "CudaTensor" if device == "cuda" else "FloatTensor"
    markup = markup_of(matrix)
    assert words(markup) == (
        f"torch.{kind} of size 2x2, requires grad, 1 NaN at [0, 1], 1 inf at [1, 0] "
        "0 1 0 1.5000 nan 1 -inf -2.0000 min -2, max 1.5, mean -0.25, std 2.475"
    )
    assert f'{pixels.css_colour(*pixels.NAN)};color:white">nan<' in markup
    assert not re.search(r"<script|javascript:| on\w+=", markup)


@pytest.mark.parametrize(
    ("tensor", "shown"),
    [
        (trepl.tensor(2**63 - 1), "size () 9223372036854775807"),
        (trepl.tensor([0.0123456, 0.02]), "0 1 0.01235 0.02000"),
        (trepl.tensor([1e-7, 2e-7]), "0 1 1.0000e-07 2.0000e-07"),
        (trepl.arange(2000), "0 1 2 1997 1998 1999 0 1 2 ⋯ 1997 1998 1999"),
        (trepl.arange(4).view(2, 1, 2), "[0,:,:] 0 1 0 0 1 [1,:,:] 0 1 0 2 3"),
        (trepl.full((2,), math.nan), "2 NaN, the first at [0] 0 1 nan nan"),
        (trepl.zeros(0, 3), "torch.FloatTensor of size 0x3"),
    ],
    ids=["exact", "small", "tiny", "long", "slices", "all NaN", "empty"],
)
def test_values(tensor, shown):
    assert shown in words(markup_of(tensor))


@pytest.mark.parametrize("shape", [(), (40,), (2000,), (3, 700), (1, 70, 1, 90), (7, 8, 9, 10)])
@pytest.mark.parametrize("dtype", dtypes.ALL, ids=str)
def test_every_dtype_and_its_extremes_draw_without_warnings(dtype, shape):
    limits = (trepl.finfo if dtype.is_floating_point else trepl.iinfo) if dtype._kind else None
    least, greatest = (limits(dtype).min, limits(dtype).max) if limits else (False, True)
    tensor = trepl.full(shape, greatest, dtype=dtype)
    tensor.view(-1)[1::3] = least
    with np.errstate(all="raise"):
        markup = markup_of(tensor)
    assert ("Histogram" in markup) == bool(shape)
    assert ("Heat map" in markup) == (shape in [(3, 700), (1, 70, 1, 90)])
    assert not re.search(r"\b(nan|inf)\b", words(markup), re.IGNORECASE)


def test_the_histogram_counts_each_value():
    values = np.random.default_rng(0).normal(size=5000)
    stats = TensorStats(printable(trepl.from_numpy(values)), heat_map=False)
    assert stats.histogram() == np.histogram(values, 32)[0].tolist()
    assert TensorStats(printable(trepl.arange(500) % 5 - 2), False).histogram() == [100] * 5
    assert set(TensorStats(printable(trepl.arange(100)), False).histogram()) == {4}


def test_a_sample_does_not_fall_in_with_the_rows():
    stats = TensorStats(printable(trepl.arange(4).byte().repeat(1 << 20)), heat_map=False)
    assert stats.sampled
    assert np.allclose(stats.histogram(), 1 << 18, rtol=0.02)


@pytest.mark.parametrize("transposed", [False, True])
def test_the_heat_map_has_each_blocks_mean_and_marks_a_lone_nan(transposed):
    values = np.random.default_rng(0).normal(size=(640, 1280))
    values = np.asfortranarray(values) if transposed else values
    values[333, 777], values[600, 5], values[601, 3] = math.nan, math.inf, math.nan
    values[50, 50], values[51, 51] = math.inf, -math.inf
    tensor = trepl.from_numpy(values)
    with np.errstate(invalid="ignore"):
        expected = values.reshape(64, 10, 64, 20).mean((1, 3))
    expected[5, 2] = math.inf
    np.testing.assert_allclose(
        TensorStats(printable(tensor), heat_map=True).tiles.means(), expected
    )

    markup = markup_of(tensor)
    assert "2 NaN, the first at [333, 777], 3 inf, the first at [50, 50]" in words(markup)
    picture = Image.open(io.BytesIO(base64.b64decode(re.search(r"base64,(.*?)\)", markup)[1])))
    assert picture.getpixel((777 // 20 * 2, 333 // 10 * 2)) == (*pixels.NAN, 255)


def test_thousands_of_values_are_left_to_the_plain_text():
    try:
        trepl.set_printoptions(profile="full")
        assert tensor_bundle(printable(trepl.ones(100, 100))).keys() == {"text/plain"}
    finally:
        trepl.set_printoptions(profile="default")


VIEWS = {
    "dense": lambda matrix: matrix,
    "transposed": lambda matrix: matrix.t(),
    "sliced": lambda matrix: matrix[1:, 1:],
    "expanded": lambda matrix: matrix.expand(10**6, -1, -1),
    "expanded matrix": lambda matrix: matrix.view(-1, 1).expand(-1, 10**6),
}


@pytest.mark.parametrize(
    ("view", "dtype"),
    [*((view, trepl.float32) for view in VIEWS), *(("dense", dtype) for dtype in dtypes.ALL)],
    ids=str,
)
def test_text_and_html_together_take_one_pass_in_small_pieces(view, dtype, device, monkeypatch):
    stored = trepl.from_numpy(np.ones((1500, 1400), dtype._numpy)).to(device)
    backend, read, allocated = stored._view.storage.backend, [], [0]
    download, allocate = backend.download, backend.allocate

    def count_download(source):
        read.append(primitives.unexpanded(source).numel)
        return download(source)

    def count_allocation(shape, element):
        allocated.append(math.prod(shape))
        return allocate(shape, element)

    monkeypatch.setattr(backend, "download", count_download)
    monkeypatch.setattr(backend, "allocate", count_allocation)
    for primitive in ("reduce", "any", "arg_reduce", "sort", "scan"):
        monkeypatch.setattr(backend, primitive, None)  # Each would be another pass.
    tensor = VIEWS[view](stored)
    assert "std 0" in tensor_bundle(printable(tensor))["text/plain"]
    assert 0 < sum(read) - primitives.unexpanded(tensor._view).numel <= 6 * 6 * 6
    assert max(read + allocated) <= 1 << 18


def test_the_memory_for_printing_does_not_grow_with_the_tensor():
    def peak(count):
        tensor = trepl.from_numpy(np.arange(count, dtype=np.float32)).view(-1, 1000)
        tracemalloc.start()
        try:
            tensor_bundle(printable(tensor))
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(40_000_000) < peak(4_000_000) + 1_000_000


def test_a_few_tensors_of_a_container_show_in_full():
    shown = words(container_html((trepl.eye(2), "<i>", {"<b>": [trepl.tensor(7)]})))
    assert shown.startswith("tuple of 3 0: torch.FloatTensor of size 2x2 0 1 0 1 0 1 0 1 min 0")
    assert shown.endswith("1: '<i>' 2['<b>'][0]: torch.LongTensor of size () 7")


def test_many_tensors_get_a_row_each_with_nan_marked():
    weights = {f"{n}.weight": trepl.full((3, 3), float(n)) for n in range(5)}
    weights["3.weight"][1, 2] = math.nan
    weights["itself"] = weights
    rows = list(map(words, re.findall("<tr.*?</tr>", container_html(weights))))
    assert len(rows) == 6
    assert rows[3].startswith("3.weight torch.FloatTensor of size 3x3 min 3")
    assert [row.endswith("1 NaN at [1, 2]") for row in rows].index(True) == 3


def test_huge_containers_are_listed_without_reading_them():
    assert "min" not in words(container_html([trepl.ones(1).expand(10**12)]))
    assert container_html([trepl.ones(1)] * 2000) is None
