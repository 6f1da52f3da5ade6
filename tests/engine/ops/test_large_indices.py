"""Positions past 2**24, where float32 loses count, and past 2**31, where int32 does."""

import pytest
from trepl.nn import functional as F

import trepl

pytestmark = pytest.mark.slow

FAR = 2**24 + 1

# Each gives the position of the one element of x that is 9.
FINDERS = {
    "argmax": lambda x: x.argmax(),
    "argmin": lambda x: (9 - x).argmin(),
    "max": lambda x: x[None].max(1).indices,
    "min": lambda x: (9 - x)[:, None].min(0).indices,
    "nonzero": lambda x: x.nonzero(),
    "where": lambda x: trepl.where(x == 9)[0],
    "cummax": lambda x: x.cummax(0).indices[-1],
    "cummin": lambda x: (9 - x).cummin(0).indices[-1],
    "searchsorted": lambda x: trepl.searchsorted(x[: FAR + 1], 9),
    "bucketize": lambda x: trepl.bucketize(9, x[: FAR + 1]),
    "unique_consecutive": lambda x: x.unique_consecutive(return_counts=True)[1][0],
    "count_nonzero": lambda x: (x[:FAR] == 0).count_nonzero(),
    "bincount": lambda x: x.new_tensor([FAR], dtype=trepl.int64).bincount().argmax(),
    "one_hot": lambda x: F.one_hot(x.new_tensor(FAR, dtype=trepl.int64)).argmax(),
    "repeat_interleave": lambda x: (
        x.new_tensor([FAR, 1], dtype=trepl.int64).repeat_interleave().argmax()
    ),
    "max_pool1d": lambda x: F.max_pool1d(x[None], len(x), return_indices=True)[1],
    "topk": lambda x: x.topk(1).indices,
}
SORTERS = {
    "sort": lambda x: x.sort().indices[-1],
    "argsort": lambda x: x.argsort(descending=True)[0],
    "kthvalue": lambda x: x.kthvalue(len(x)).indices,
    "median": lambda x: x.float().masked_fill(x == 9, float("nan")).median(0).indices,
    "mode": lambda x: x.new_zeros(FAR + 1).mode().indices,
    "unique": lambda x: x[: FAR + 1].unique(return_counts=True)[1][0],
}
# Each gives the 9, through the index i.
READERS = {
    "subscript": lambda x, i: x[i],
    "index_select": lambda x, i: x.index_select(0, i),
    "gather": lambda x, i: x.gather(0, i),
    "take": lambda x, i: x.take(i - len(x)),
    "take_along_dim": lambda x, i: x.take_along_dim(i, 0),
    "masked_select": lambda x, i: x.masked_select(x > 0),
    "embedding": lambda x, i: F.embedding(i, x[:, None]),
    "nll_loss": lambda x, i: -F.nll_loss(x[None].float(), i),
}
# Each makes it a 10.
WRITERS = {
    "subscript": lambda x, i, one: x.__setitem__(i, one * 10),
    "index_put": lambda x, i, one: x.index_put_((i,), one, accumulate=True),
    "index_copy": lambda x, i, one: x.index_copy_(0, i, one * 10),
    "index_add": lambda x, i, one: x.index_add_(0, i, one),
    "index_fill": lambda x, i, one: x.index_fill_(0, i, 10),
    "scatter": lambda x, i, one: x.scatter_(0, i, 10),
    "scatter_add": lambda x, i, one: x.scatter_add_(0, i, one),
    "scatter_reduce": lambda x, i, one: x.scatter_reduce_(0, i, one * 10, "amax"),
    "masked_scatter": lambda x, i, one: x.masked_scatter_(x > 0, one * 10),
}


@pytest.fixture(params=["cpu", "cuda"])
def device(request, monkeypatch):
    """A GPU of its own without the emulator's checks, which would take many times as long."""
    from trepl.engine.tensor import backends

    monkeypatch.setattr(backends, "opened_gpus", {})
    yield request.param
    trepl.cuda.empty_cache()


def marked(device, position=FAR):
    x = trepl.zeros(position + 4, dtype=trepl.uint8, device=device)
    x[position] = 9
    return x, trepl.tensor([position], device=device)


@pytest.mark.parametrize(
    "name", [*FINDERS, *(pytest.param(name, marks=pytest.mark.exhaustive) for name in SORTERS)]
)
def test_positions_returned(name, device):
    assert (FINDERS | SORTERS)[name](marked(device)[0]).item() == FAR


@pytest.mark.parametrize("name", READERS)
def test_positions_read(name, device):
    assert READERS[name](*marked(device)).item() == 9


@pytest.mark.parametrize("name", WRITERS)
def test_positions_written(name, device):
    x, index = marked(device)
    WRITERS[name](x, index, x.new_ones(1))
    assert x[FAR - 1 : FAR + 2].tolist() == [0, 10, 0]


@pytest.mark.exhaustive
def test_more_than_2_to_the_31_elements(device):
    far = 2**31 + 2
    x, index = marked(device, far)
    x.add_(1)
    assert (x.sum().item(), x.argmax().item()) == (len(x) + 9, far)
    assert x.view(2, -1).max(1).indices.tolist() == [0, far - len(x) // 2]
    assert x.index_fill_(0, index + 1, 7)[index - 1 + trepl.arange(3, device=device)].tolist() == [
        1,
        10,
        7,
    ]
    assert (x == 7).nonzero().item() == far + 1
