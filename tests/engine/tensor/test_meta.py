"""The meta device: sizes without memory. tests/opdb/test_meta.py covers each operation."""

import copy
import io
import pickle
import sys
import tracemalloc
from multiprocessing.reduction import ForkingPickler

import numpy as np
import pytest
import torch as pytorch
from trepl.utils.checkpoint import checkpoint

import trepl as torch
from tests.fronts import run_trepl
from tests.oracle import to_trepl
from trepl import nn
from trepl.display import html
from trepl.display.arrays import printable
from trepl.display.values import format_value

F = nn.functional
HUGE = 1 << 20  # A square of this side has 4 TiB.


def meta(*size, **options):
    return torch.empty(size, device="meta", **options)


def layout(tensor):
    fields = tensor.shape, tensor.stride(), tensor.dtype, tensor.device, tensor.requires_grad
    return type(tensor).__name__, *map(str, fields)


def test_a_huge_model_trains_in_no_memory():
    def step():
        with torch.device("meta"):
            embedding = nn.Embedding(HUGE, 8192, padding_idx=0, max_norm=1)
            model = nn.Sequential(embedding, nn.TransformerEncoderLayer(8192, 64, HUGE))
            ids = torch.randint(HUGE, (4096, 64))
            optimizer = torch.optim.AdamW(model.parameters())
        for _ in range(8):  # The last are replayed.
            optimizer.zero_grad()
            logits = checkpoint(model, ids, use_reentrant=False) @ embedding.weight.T
            F.cross_entropy(logits.flatten(0, 1), ids.flatten()).backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1)
            optimizer.step()
        return model

    tracemalloc.start()
    try:
        model, (_, peak) = step(), tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 32 << 20
    assert all(each.grad.is_meta and each.grad.shape == each.shape for each in model.parameters())


@pytest.mark.parametrize(
    "source",
    [
        "eye(N)",
        "arange(N * N)",
        "linspace(0, 1, N * N)",
        "hann_window(N * N)",
        "randperm(N * N)",
        "full((N, N), 2).tril().flip(0).roll(1, 0)",
        "ones(N, N).unfold(0, 4, 2).sum(-1)",
        "linalg.inv(rand(N, N))",
        "linalg.svd(rand(N, N // 2), full_matrices=False).U",
        "nn.init.orthogonal_(empty(N, N))",
        "nn.init.trunc_normal_(empty(N, N))",
        "nn.functional.interpolate(ones(1, 1, N, N), (9, 9), mode='bicubic')",
        "nn.functional.adaptive_avg_pool2d(ones(1, 1, N, N), 7)",
        "ones(N, N).fill_(ones((), dtype=int))",
        "ones(N, N).index_put_((ones(N, dtype=bool),), ones(5, N))",
        "ones(N, N).repeat_interleave(ones(N, dtype=int), 0, output_size=7)",
        "as_tensor(ones(3, device='cpu').expand(N, N, 3))",
        "tensor([[1, 2]]) + tensor(2.5, device='cpu')",
    ],
)
def test_huge_results_have_pytorchs_sizes(source):
    results = []
    for module in (torch, pytorch):
        names = {name: getattr(module, name, None) for name in compile(source, "", "eval").co_names}
        with module.device("meta"):
            result = eval(source, names | {"N": HUGE, "int": int, "bool": bool})
        results.append((tuple(result.shape), str(result.dtype), result.is_meta))
    assert results[0] == results[1]


@pytest.mark.parametrize(
    "read",
    [
        lambda x: x.sum().item(),
        lambda x: x.tolist(),
        lambda x: bool(x.any()),
        lambda x: x.cpu(),
        lambda x: x.numpy(),
        lambda x: np.asarray(x),
        lambda x: x.nonzero(),
        lambda x: x.unique(),
        lambda x: x[x > 0],
        lambda x: x.equal(x.clone()),
        lambda x: x.share_memory_(),
        lambda x: x.type(torch.FloatTensor),
        lambda x: torch.ones(3).copy_(x[0, :3]),
        lambda x: torch.ones(3).fill_(x.sum()),
        lambda x: torch.tensor([x.sum()]),
        lambda x: torch.linspace(0, x.sum(), 3),
        lambda x: nn.Linear(2, 2).load_state_dict({"bias": x[0, :2]}, strict=False),
    ],
)
def test_reading_a_value_is_an_error(read):
    for _ in range(8):
        with pytest.raises(torch.NoValuesError, match=r"^\w+: .* meta device has none"):
            read(meta(HUGE, HUGE))


@pytest.mark.parametrize(
    "mix",
    [
        lambda real, x: real + x,
        lambda real, x: real.add_(x),
        lambda real, x: real + x.sum(),
        lambda real, x: x @ real,
        lambda real, x: torch.cat([real, x]),
        lambda real, x: real[x.long()],
        lambda real, x: real[x.sum().long()],
        lambda real, x: F.linear(real, x),
        lambda real, x: torch.exp(x, out=real),
    ],
)
def test_mixing_with_a_real_tensor_is_an_error(mix, device):
    with pytest.raises(torch.TensorTypeError, match="on meta"):
        mix(torch.ones(3, 3, device=device), meta(3, 3))


def test_sizes_and_dtypes_are_still_checked():
    with pytest.raises(torch.SizeError, match="size 2x3 on meta"):
        nn.Linear(4, 5, device="meta")(meta(2, 3))
    with pytest.raises(torch.TensorTypeError):
        meta(2, 2) @ meta(2, 2).double()
    with pytest.raises(torch.TensorValueError, match="q must lie"):
        meta(4).quantile(1.5)
    with pytest.raises(torch.SizeError):
        meta(4, 3)[meta(4).bool()] = meta(2, 5)
    y = meta(3, requires_grad=True).exp()
    y[meta(2).long()] = 0
    with pytest.raises(RuntimeError, match="inplace"):
        y.sum().backward()


def test_pytorchs_other_devices_can_be_named_but_not_used():
    assert torch.device("mps") != torch.device("cpu") and torch.device("xpu", 1).index == 1
    for use in (torch.ones(1).to, torch.set_default_device, torch.Generator, nn.Linear(1, 1).to):
        with pytest.raises(torch.DeviceError, match=r"the devices are .* got 'mps'"):
            use(torch.device("mps"))


def test_no_generator_advances():
    own = torch.Generator()
    before = torch.get_rng_state(), own.get_state()
    torch.set_default_device("meta")
    try:
        assert torch.get_default_device() == torch.device("meta")
        for _ in range(8):
            F.dropout(nn.Conv2d(2, 2, 1)(torch.randn(2, 3, 3, generator=own)))
    finally:
        torch.set_default_device(None)
    assert before[0].equal(torch.get_rng_state()) and before[1].equal(own.get_state())


def tied():
    model = nn.Sequential(nn.Embedding(5, 3), nn.BatchNorm1d(3), nn.Linear(3, 5))
    model[2].weight = model[0].weight
    return model


def test_a_module_goes_to_meta_and_back(device):
    model = tied()
    state, weight = copy.deepcopy(model.state_dict()), model[0].weight
    expected = model(torch.arange(4))
    model.to("meta")
    assert all(each.is_meta for each in model.state_dict().values())
    assert weight.equal(state["0.weight"]) and model[0].weight is model[2].weight
    model.to_empty(device=device).load_state_dict(state)
    assert model[0].weight is model[2].weight and model[0].weight.requires_grad
    torch.testing.assert_close(model(torch.arange(4, device=device)).cpu(), expected)


def test_loading_into_meta_warns_unless_it_assigns():
    state, layer = nn.Linear(2, 3, bias=False).state_dict(), nn.Linear(2, 3, False, "meta")
    with pytest.warns(UserWarning, match="weight is on the meta device.*assign=True"):
        layer.load_state_dict(state)
    with pytest.raises(torch.NoValuesError):
        layer.cpu()
    layer.load_state_dict(state, assign=True)
    assert layer.weight.equal(state["weight"]) and layer.weight.requires_grad


def test_skip_init_draws_nothing(device):
    before = torch.get_rng_state()
    layer = nn.utils.skip_init(nn.Linear, 4, 5, device=device)
    assert layer.weight.device.type == device and layer.weight.shape == (5, 4)
    assert before.equal(torch.get_rng_state())
    with pytest.raises(TypeError, match="must take `device`"):
        nn.utils.skip_init(nn.ReLU)


def saved(module, value):
    file = io.BytesIO()
    module.save(value, file)
    return io.BytesIO(file.getvalue())


@pytest.mark.parametrize(
    "copy_of",
    [
        copy.deepcopy,
        lambda x: pickle.loads(pickle.dumps(x)),
        lambda x: pickle.loads(ForkingPickler.dumps(x)),
        lambda x: torch.load(saved(torch, x)),
        lambda x: pytorch.load(saved(torch, x)),
        lambda x: torch.load(saved(pytorch, pytorch.load(saved(torch, x)))),
    ],
)
def test_copies_keep_the_layout(copy_of):
    for tensor in (meta(HUGE, HUGE, dtype=torch.int8), nn.Parameter(meta(HUGE, 2).half())):
        assert layout(copy_of(tensor)) == layout(tensor)
        assert sys.getsizeof(tensor) < 1000


@pytest.mark.parametrize("suffix", ["pt", "npz", "safetensors", "t7"])
def test_files_load_onto_meta(suffix, tmp_path):
    path = tmp_path / f"x.{suffix}"
    torch.save({"x": torch.ones(2, 3)}, path)
    loaded = torch.load(path, map_location="meta")
    assert layout(loaded["x"]) == layout(meta(2, 3))
    if suffix != "pt":
        with pytest.raises(torch.NoValuesError):
            torch.save(loaded, path)


def test_it_prints_as_its_type():
    x, label = meta(2, requires_grad=True), "torch.FloatTensor of size 2 on meta, requires grad"
    assert repr(x) == f"[{label}]" and format_value([x]) == f"[\n  {label},\n]\n"
    assert f"{x.sum():.2f}" == str(x.sum()) == repr(x.sum())
    assert "of size 2 on meta" in html.tensor_bundle(printable(x))["text/html"]
    assert label in html.container_html({"x": x})
    assert x.type() == "torch.meta.FloatTensor" and not isinstance(x, torch.FloatTensor)


def test_debug_modes_and_fuse_let_it_pass():
    x = meta(HUGE, HUGE, requires_grad=True)
    with torch.debug.nan(), torch.debug.profile(), torch.autograd.detect_anomaly():
        (x.log().mul_(0) / 0).sum().backward()
    assert x.grad.is_meta
    assert layout(torch.fuse(lambda a: (a * 2).exp())(x.detach())) == layout(x.detach())


@pytest.mark.slow
def test_a_session_counts_its_memory_and_explains_a_mix(tmp_path):
    lines = [
        "replayed = [torch.empty(2**38, device='meta') for _ in range(20)]",
        "%verify on",
        "net = nn.Linear(2**20, 2**20, bias=False, device='meta'); other = net.weight * 2",
        "%who",
        "x = torch.ones(2**20)",
        "net(x)",
    ]
    result = run_trepl(tmp_path, stdin="\n".join(lines))
    output = result.stdout + result.stderr
    assert "meta, not allocated" in output and "28.0 TiB" in output and "shares" not in output
    assert 'x.to("meta")' in output


@pytest.mark.exhaustive
@pytest.mark.filterwarnings("ignore")
def test_every_layer_gives_pytorchs_sizes():
    from torch.testing._internal.common_modules import module_db
    from torch.utils._pytree import tree_leaves

    def sizes(module, kind, case, convert):
        made, given = case.constructor_input, case.forward_input
        layer = kind(*convert(made.args), **convert(made.kwargs))
        results = tree_leaves(layer(*convert(given.args), **convert(given.kwargs)))
        tensors = [each for each in results if isinstance(each, module.Tensor)]
        return [(tuple(each.shape), str(each.dtype)) for each in tensors]

    checked, need_values = set(), set()
    for info in module_db:
        name = info.module_cls.__name__
        for case in info.module_inputs_func(info, "cpu", pytorch.float32, False, True):
            arguments = [
                (each.args, each.kwargs) for each in (case.constructor_input, case.forward_input)
            ]
            if name not in nn.__all__ or any(
                callable(each) or isinstance(each, pytorch.nn.utils.rnn.PackedSequence)
                for each in tree_leaves(arguments, lambda value: hasattr(value, "batch_sizes"))
            ):
                continue
            expected = sizes(pytorch, info.module_cls, case, lambda value: value)
            try:
                with torch.device("meta"):
                    actual = sizes(torch, getattr(nn, name), case, lambda x: to_trepl(x, "meta"))
            except torch.NoValuesError:
                need_values.add(name)
                continue
            assert actual == expected, name
            checked.add(name)
    assert len(checked) > 100 and need_values == {"CTCLoss"}
