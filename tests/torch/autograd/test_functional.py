import pytest

import trepl
from tests.oracle import agree


def pair(x, y):
    return (x.sin() @ y).exp(), x.square().sum() * 3


def scalar(x, y):
    return (x @ y).square().sum() + x.sum() ** 3


@pytest.mark.parametrize("create_graph", [False, True])
@pytest.mark.parametrize(
    "source",
    [
        "jacobian(pair, (x, y), graph)",
        "jacobian(lambda y: x @ y.cos(), y, graph)",
        "jacobian(lambda a, b: a * b.exp(), (y, y), graph)",
        "hessian(scalar, (x, y), graph)",
        "hessian(lambda y: y.logsumexp(0), y, graph)",
        "vjp(pair, (x, y), (x[:, 0], y[0]), graph)",
        "vjp(scalar, (x, y), None, graph)",
        "jvp(pair, (x, y), (x * 2, y + 1), graph)",
        "vhp(scalar, (x, y), (x * 2, y + 1), graph)",
        "hvp(scalar, (x, y), (x * 2, y + 1), graph)",
    ],
)
def test_derivatives_are_pytorchs(source, create_graph):
    def flat(nest):
        return [leaf for each in nest for leaf in flat(each)] if type(nest) is tuple else [nest]

    def program(library, device):
        library.manual_seed(0)
        x, y = library.rand(2, 3, requires_grad=True), library.rand(3, requires_grad=True)
        names = vars(library.autograd.functional) | {"pair": pair, "scalar": scalar}
        result = eval(source, names | {"x": x, "y": y, "graph": create_graph})
        total = sum(each.square().sum() for each in flat(result))
        assert total.requires_grad == create_graph and y.grad is None
        return result, create_graph and library.autograd.grad(total, y)

    agree(program, "cpu")


def test_it_works_where_gradients_are_off():
    with trepl.no_grad():
        hessian = trepl.autograd.functional.hessian(lambda x: x.pow(3).sum(), trepl.ones(2))
    assert hessian.tolist() == [[6, 0], [0, 6]]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("jacobian(lambda a, b: a, (x, x), strict=True)", r"^jacobian: .* ignores .* \[1\]"),
        ("jacobian(lambda a: a.tolist(), x)", "expected a tensor: the function's result"),
        ("hessian(lambda a: a, x)", "^hessian: the function must return one element"),
        ("vjp(lambda a: a, x)", "v can be left out only for one element"),
        ("jvp(lambda a: a, x, x[:1])", r"expected tensors of sizes \[\(2,\)\]"),
    ],
)
def test_mistakes_are_named(source, message):
    with pytest.raises(RuntimeError, match=message):
        eval(source, vars(trepl.autograd.functional) | {"x": trepl.ones(2)})
