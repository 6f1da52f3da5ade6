import pytest
import torch as real

START = [-1.2, 1.0, 0.4]


@pytest.fixture
def lua(lua):
    lua(
        """
        require 'optim'
        x = torch.Tensor(start)
        local gradient = torch.Tensor(3)
        function rosenbrock(x)
           local value = 0
           gradient:zero()
           for i = 1, 2 do
              local valley = x[i + 1] - x[i] ^ 2
              value = value + 10 * valley ^ 2 + (1 - x[i]) ^ 2
              gradient[i] = gradient[i] - 40 * valley * x[i] - 2 * (1 - x[i])
              gradient[i + 1] = 20 * valley
           end
           return value, gradient
        end
        """,
        start=START,
    )
    return lua


# Lua's function and settings | PyTorch's
SAME = """
sgd | learningRate = 0.01 | SGD(p, 0.01)
sgd | momentum = 0.9, weightDecay = 0.1 | SGD(p, 1e-3, 0.9, 0.9, 0.1)
sgd | momentum = 0.9, dampening = 0, nesterov = true | SGD(p, 1e-3, 0.9, nesterov=True)
sgd | learningRates = torch.ones(3) * 2, weightDecays = torch.ones(3) | SGD(p, 2e-3, weight_decay=1)
adagrad | learningRate = 0.1, learningRateDecay = 0.2, weightDecay = 0.1 | Adagrad(p, 0.1, 0.2, 0.1)
rmsprop | alpha = 0.9, weightDecay = 0.1 | RMSprop(p, 0.01, 0.9, weight_decay=0.1)
adam | learningRate = 0.1, beta1 = 0.5, epsilon = 0 | Adam(p, 0.1, (0.5, 0.999), 0)
adamax | weightDecay = 0.1 | Adamax(p, eps=1e-38, weight_decay=0.1)
rprop | etaplus = 1.5 | Rprop(p, 0.1, (0.5, 1.5))
adadelta | rho = 0.8 | Adadelta(p, 1, 0.8)
lbfgs | maxIter = 3, nCorrection = 4, learningRate = 0.2 | LBFGS(p, 0.2, 3, 4, history_size=4)
"""


@pytest.mark.parametrize("case", SAME.strip().split("\n"))
def test_an_optimiser_follows_pytorchs_path(lua, case):
    name, settings, python = case.split(" | ")
    x = real.tensor(START, dtype=real.float64, requires_grad=True)
    optimiser = eval(python, {**vars(real.optim), "p": [x]})

    def rosenbrock():
        optimiser.zero_grad()
        value = (10 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum()
        value.backward()
        return value

    lua(f"config, state = {{{settings}}}, {{}}")
    for _ in range(6):
        expected = optimiser.step(rosenbrock).item()
        point, values = lua(f"return optim.{name}(rosenbrock, x, config, state)")[:2]
        assert values[0] == pytest.approx(expected, rel=1e-9)
        assert point.tolist() == pytest.approx(x.tolist(), rel=1e-9)


def test_nag_evaluates_ahead_of_the_point(lua):
    path = lua("""
        local x, config, seen = torch.ones(1), {learningRate = 0.1, momentum = 0.5}, {}
        for step = 1, 3 do
           seen[step] = select(2, optim.nag(function(x) return x[1], x:clone() end, x, config))[1]
        end
        return seen
    """)
    assert path == pytest.approx([1, 0.85, 0.6975])


@pytest.mark.parametrize("rate", [1e-3, 1, 50])
def test_lbfgs_with_a_line_search_descends_to_the_minimum(lua, rate):
    code = """
        return optim.lbfgs(rosenbrock, x, {
           lineSearch = optim.lswolfe, learningRate = rate, maxIter = 100, maxEval = 500,
        })
    """
    point, values, _ = lua(code, rate=rate)
    assert values == sorted(values, reverse=True)
    assert point.tolist() == pytest.approx([1, 1, 1], abs=1e-2)


def test_asgd_averages_the_points_after_t0(lua):
    points, average = lua("""
        local config, points, average = {eta0 = 0.25, lambda = 2, alpha = 1, t0 = 1}, {}, nil
        x = torch.ones(1)
        for step = 1, 4 do
           average = select(3, optim.asgd(function() return 0, torch.ones(1) end, x, config))
           points[step] = x[1]
        end
        return points, average[1]
    """)
    assert points == pytest.approx([1 / 4, 0, -1 / 8, -1 / 5])
    assert average == pytest.approx(-(1 / 8 + 1 / 5) / 2)


def test_cg_descends_to_the_minimum_within_its_evaluations(lua):
    point, values, evaluations = lua("return optim.cg(rosenbrock, x, {maxEval = 150})")
    assert values == sorted(values, reverse=True) and evaluations <= 150
    assert point.tolist() == pytest.approx([1, 1, 1], abs=1e-3)


def test_a_missing_gradient_is_refused(lua):
    message = lua.fails("optim.adam(function() return 1 end, x)")
    assert "optim.adam: the function must return a value and a gradient" in message


def test_a_confusion_matrix_counts_and_prints(lua):
    text = lua("""
        local confusion = optim.ConfusionMatrix{'cat', 'dog'}
        confusion:add(torch.Tensor{0.9, 0.1}, 1)
        confusion:batchAdd(torch.Tensor{{0, 1}, {0, 1}, {0, 1}}, torch.Tensor{1, 2, 2})
        return tostring(confusion)
    """)
    assert text.split("\n") == [
        "ConfusionMatrix:",
        "[[       1       1]   50.000% \t[class: cat]",
        " [       0       2]]  100.000% \t[class: dog]",
        " + average row correct: 75% ",
        " + average rowUcol correct (VOC measure): 58.333334326744% ",
        " + global correct: 75%",
    ]


def test_a_logger_writes_columns(lua, tmp_path):
    file = tmp_path / "new folder" / "train.log"
    lua("optim.Logger(name):setNames{'loss', 'note'}:add{0.5, 'first'}", name=str(file))
    assert file.read_text() == "loss\tnote\t\n 5.0000e-01\tfirst\t\n"
