"""Parts of PyTorch that libraries use more than programs do. Each function runs on both."""

import importlib
import pkgutil

import pytest
import torch

import trepl


def plain(value):
    if isinstance(value, torch.Tensor | trepl.Tensor):
        return torch.tensor(value.tolist(), dtype=getattr(torch, str(value.dtype)[6:]))
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items()}
    return [plain(each) for each in value] if isinstance(value, list | tuple) else value


def assert_agrees(program, *arguments):
    results = []
    for library in (trepl, torch):
        library.manual_seed(0)
        results.append(plain(program(library, *arguments)))
    torch.testing.assert_close(*results, equal_nan=True)


FOREACH = [name for name in vars(importlib.import_module("trepl._foreach")) if "_foreach_" in name]
OPERANDS = {
    "add sub mul div maximum minimum clamp_min clamp_max pow": ["b", "0.5", "[0.5, 2]"],
    "addcmul addcdiv": ["b, c", "b, c, 3", "b, c, [2, 3]", "b, c, t.tensor([2.0, 3])"],
    "add sub": ["b, alpha=2", "scalar=2", "scalars=[2, 3]"],
    "mul div": ["t.tensor(3.0)"],
    "addcmul": ["b, c, value=2"],
    "lerp": ["b, c", "b, weight=0.25", "b, [0.1, 0.2]"],
    "norm": ["", "1", "ord=float('inf')"],
    "copy": ["b"],
}


@pytest.mark.parametrize("name", FOREACH)
def test_foreach(name):
    def program(t, operands):
        a, b, c = ([t.rand(3), t.rand(2, 2)] for _ in range(3))
        result = eval(f"t.{name}(a, {operands})", {"t": t, "a": a, "b": b, "c": c})
        return a if name.endswith("_") else (a, result)

    base = name.removeprefix("_foreach_").removesuffix("_")
    calls = [call for names, calls in OPERANDS.items() if base in names.split() for call in calls]
    for operands in calls or [""]:
        assert_agrees(program, operands)


def test_foreach_needs_lists_of_one_length():
    with pytest.raises(ValueError, match="_foreach_add: expected lists of one length"):
        trepl._foreach_add([trepl.ones(1)], [1, 2])


def custom_operator(t):
    @t.library.custom_op(
        "tests::scale", mutates_args=(), schema="(Tensor[] parts, Tensor by, int n=2) -> Tensor[]"
    )
    def scale(parts, by, n=2):
        return [part * by * n for part in parts]

    def backward(ctx, grads):  # Not the true gradient, so that it is seen to be used.
        assert ctx.needs_input_grad[0] == [True, False]
        return [grad * ctx.saved_tensors[0] * 7 for grad in grads], None, None

    def save(ctx, inputs, output):
        ctx.save_for_backward(inputs[1])

    t.library.register_autograd("tests::scale", backward, setup_context=save)
    x = t.randn(3, requires_grad=True)
    results = t.ops.tests.scale([x, t.ones(3)], t.randn(3), 3)
    results[0].sum().backward()
    return results, x.grad, scale([x.detach()], by=t.ones(3))


def vmap(t):
    x, y = t.randn(2, 3, requires_grad=True), t.randn(4, 3)
    table = t.vmap(t.vmap(t.dot, (None, 0)), (0, None), out_dims=1)(x, y)
    nested = t.vmap(lambda d, n: {"sum": d["x"] + d["y"] * n}, ({"x": 1, "y": None}, None))
    return table, t.autograd.grad(table.sum(), x), nested({"x": x, "y": y[0, :2]}, 2)


def vmap_options(t):
    x, shared = t.randn(2, 3), t.randn(3)
    noisy = [
        t.vmap(lambda row: row + t.rand(3), randomness=each)(x) for each in ("same", "different")
    ]
    return noisy, t.vmap(lambda row: (row.mul_(2), shared * 2), out_dims=(0, None))(x), x


def assigned_buffer(t):
    class Counter(t.nn.Module):
        def forward(self):
            self.count = self.count + 1

    model, state = Counter(), {"count": t.ones(1)}
    model.register_buffer("count", t.zeros(1))
    t.func.functional_call(model, state, ())
    return state, model.count


def large_factor(t):
    one = [t.ones(1, dtype=t.int64)]
    return t._foreach_addcmul(one, one, one, 2**55 + 1)[0].item() - 2**55


def autocast_float8(t):
    with t.autocast("cpu"):
        return t.nn.functional.linear(t.randn(2), t.randn(3, 2).to(t.float8_e4m3fn))


def functional_call(t):
    model = t.nn.Sequential(t.nn.Linear(2, 2), t.nn.Linear(2, 2))
    model[1].weight = model[0].weight
    weight, x = t.randn(2, 2, requires_grad=True), t.randn(2)
    tied = t.func.functional_call(model, {"0.weight": weight}, x)
    untied = t.func.functional_call(model, {"0.weight": weight}, (x,), tie_weights=False)
    return tied, untied, t.autograd.grad(tied.sum(), weight), model(x)


def fusion(t):
    norm = t.nn.BatchNorm1d(3)
    norm(t.randn(5, 3))
    t.nn.init.normal_(norm.weight)
    layers = t.nn.Conv1d(2, 3, 2, bias=False).eval(), t.nn.ConvTranspose1d(2, 3, 2).eval()
    fuse = t.nn.utils.fuse_conv_bn_eval
    return [fuse(layer, norm.eval(), bool(n)).state_dict() for n, layer in enumerate(layers)]


def fork_rng(t):
    with t.random.fork_rng(devices=[]):
        inside = t.rand(2)
    return inside, t.rand(2)


def members(t):
    model = t.nn.Sequential(t.nn.Linear(1, 1))
    found = model._named_members(lambda each: each._parameters.items(), prefix="net")
    return {name: each.to_dense() for name, each in found}


def prefixes(t):
    state = t.nn.ModuleDict({"module": t.nn.BatchNorm1d(1)}).state_dict()
    t.nn.modules.utils.consume_prefix_in_state_dict_if_present(state, "module.")
    return state, state._metadata[""]["version"]


@pytest.mark.parametrize(
    "program",
    [
        custom_operator,
        vmap,
        vmap_options,
        functional_call,
        assigned_buffer,
        large_factor,
        autocast_float8,
        fusion,
        fork_rng,
        members,
        prefixes,
    ],
)
def test_it_gives_pytorchs_values(program):
    assert_agrees(program)


def test_an_operator_without_a_gradient_refuses_backward():
    double = trepl.library.custom_op("tests::double", lambda x: x * 2, mutates_args=())
    result = double(trepl.ones(1, requires_grad=True))
    with pytest.raises(RuntimeError, match="register_autograd"):
        result.backward()


def test_vmap_names_the_sizes_that_differ():
    with pytest.raises(ValueError, match=r"vmap: .*one size.*\[2, 3\]"):
        trepl.vmap(trepl.add)(trepl.ones(2), trepl.ones(3))


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        ("t.nn.functional.dropout", {}, "draws random numbers"),
        ("lambda row: total.add_(row)", {}, "may write only to mapped tensors"),
        ("lambda row: row * 2", {"out_dims": None}, "a result that varies"),
        ("lambda row: dict.fromkeys('ab' if row[0] else 'ba', row)", {}, "nested differently"),
        ("t.sin", {"chunk_size": 0}, "chunk_size"),
    ],
)
def test_vmap_refuses_what_pytorch_refuses(function, options, message):
    for t, match in ((torch, None), (trepl, message)):
        total = t.zeros(2)
        with pytest.raises((RuntimeError, ValueError), match=match):
            t.vmap(eval(function, {"t": t, "total": total}), **options)(t.eye(2))
        assert total.tolist() == [0, 0]


@pytest.mark.parametrize("mutates_args", [["parts"], "unknown"])
def test_backward_notices_what_an_operator_has_overwritten(mutates_args):
    @trepl.library.custom_op("tests::clear", mutates_args=mutates_args)
    def clear(parts):
        parts[0].numpy()[:] = 0

    saved = trepl.ones(1)
    result = trepl.ones(1, requires_grad=True) * saved
    clear([saved])
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        result.backward()


def test_mutates_args_names_parameters():
    with pytest.raises(ValueError, match=r"mutates_args is \['y'\]"):
        trepl.library.custom_op("tests::misspelt", lambda x: None, mutates_args=["y"])


def test_foreach_shares_only_a_number():
    with pytest.raises(ValueError, match="_foreach_add: expected a list or a 0-d tensor"):
        trepl._foreach_add([trepl.ones(2)], trepl.ones(2))


def test_assertions():
    trepl._assert(True, "unseen")
    trepl._check(True)
    with pytest.raises(AssertionError, match="why"):
        trepl._assert(False, "why")
    with pytest.raises(RuntimeError, match="why"):
        trepl._check_tensor_all(trepl.tensor([True, False]), lambda: "why")


def test_typename():
    for value in (1, len, pkgutil.ModuleInfo, pytest.approx(1)):
        assert trepl.typename(value) == torch.typename(value)
    assert trepl.typename(trepl.ones(1)) == "torch.FloatTensor"


@pytest.mark.slow
@pytest.mark.parametrize("device", ["cpu", "meta"])
def test_flops_are_counted_as_in_pytorch(device):
    def program(t):
        nn, counters = t.nn, importlib.import_module(f"{t.__name__}.utils.flop_counter")
        images = nn.Sequential(
            nn.Conv2d(2, 4, 3, padding=1, groups=2),
            nn.Conv2d(4, 3, 2, 2),
            nn.ConvTranspose2d(3, 2, 2),
        )
        model = nn.Sequential(images, nn.Flatten(), nn.Linear(32, 5)).to(device)
        x = t.ones(2, 2, 6, 6, device=device)
        with counters.FlopCounterMode(display=False) as forward:
            for _ in range(8):  # Often enough to be replayed.
                y = model(x)
            y @ y.T
        with counters.FlopCounterMode(display=False) as both:
            model[2](x.new_ones(3, 32).requires_grad_()).sum().backward()
        counts = forward.get_flop_counts()
        return {path: sum(counts[path].values()) for path in counts}, both.get_total_flops()

    assert program(trepl) == program(torch)


def test_flops_of_backward_go_to_their_layer(capsys):
    counters = importlib.import_module("trepl.utils.flop_counter")
    model = trepl.nn.Sequential(trepl.nn.Linear(10, 50))
    with counters.FlopCounterMode():
        model(trepl.ones(10)).sum().backward()
    assert capsys.readouterr().out.splitlines()[-1].split() == ["Sequential.0", "2,000", "100.00%"]
