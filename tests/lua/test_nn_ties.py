"""Gradients at kinks and ties. The values follow from the source of torch/nn and THNN."""

import pytest

# Lua | the input | the target, or nothing for a gradOutput of ones | the gradient, flattened
CASES = """
Abs() | T{0} | | 1
ReLU() | T{0} | | 0
ReLU(true) | T{0} | | 0
Threshold(1, 5) | T{1} | | 0
ReLU6() | T{0, 6} | | 0 0
HardTanh() | T{-1, 1} | | 0 0
Clamp(0, 2) | T{0, 2} | | 0 0
LeakyReLU(0.5) | T{0} | | 0.5
PReLU() | T{0} | | 0.25
RReLU(0.5, 0.5) | T{0} | | 0.5
ELU(0.5) | T{0} | | 0.5
SoftShrink(1) | T{-1, 1} | | 0 0
HardShrink(1) | T{-1, 1} | | 0 0
SoftSign() | T{0} | | 1
LogSigmoid() | T{0} | | 0.5
Sqrt() | T{0} | | 0
SpatialLPPooling(1, 2, 2, 1) | T{{{0, 0}}} | | 0 0
L1Penalty(1) | T{0} | | 1
Max(1) | T{2, 2} | | 1 0
Min(1) | T{2, 2} | | 1 0
CMaxTable() | {T{2}, T{2}} | | 1 0
CMinTable() | {T{2}, T{2}} | | 1 0
SpatialMaxPooling(2, 2) | T{{{1, 2}, {2, 2}}} | | 0 1 0 0
SpatialAdaptiveMaxPooling(1, 1) | T{{{1, 2}, {2, 2}}} | | 0 1 0 0
TemporalMaxPooling(2) | T{{2}, {2}} | | 1 0
VolumetricMaxPooling(2, 2, 1) | T{{{{1, 2}}, {{2, 2}}}} | | 0 1 0 0
Normalize(math.huge) | T{2, 2} | | -0.5 0.5
Normalize(1) | T{0, 2} | | 0.5 0
Normalize(0.5) | T{0, 4} | | 0.25 0
PairwiseDistance(2) | {T{1}, T{1}} | | 0 0
CosineDistance() | {T{0, 0}, T{1, 0}} | | 1e6 0 0 0
AbsCriterion() | T{1} | T{1} | 1
L1Cost() | T{0} | T{0} | 0
SmoothL1Criterion() | T{-1, 1} | T{0, 0} | -0.5 0.5
BCECriterion() | T{0, 1} | T{0, 1} | 0 0
MultiLabelSoftMarginCriterion() | T{0} | T{1} | -0.5
DistKLDivCriterion() | T{-1, -1} | T{0, 1} | 0 -0.5
MarginCriterion() | T{1} | T{1} | 0
MultiMarginCriterion() | T{1, 0} | 1 | 0 0
MultiLabelMarginCriterion() | T{1, 0} | T{1, 0} | 0 0
HingeEmbeddingCriterion(1) | T{1, 2} | T{-1, -1} | -0.5 0
MarginRankingCriterion(0) | {T{1, 1}, T{1, 1}} | T{1, -1} | -0.5 0.5 0.5 -0.5
MarginRankingCriterion(1) | {T{2}, T{1}} | 1 | -1 1
L1HingeEmbeddingCriterion(1) | {T{2}, T{1}} | -1 | -1 1
CosineEmbeddingCriterion(0) | {T{1, 0}, T{0, 1}} | -1 | 0 0 0 0
"""
ROWS = [[cell.strip() for cell in line.split("|")] for line in CASES.strip().split("\n")]
TYPES = ["double", pytest.param("cudaDouble", marks=pytest.mark.exhaustive)]


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("row", ROWS, ids=[row[0] for row in ROWS])
def test_the_gradient_at_a_tie_is_torch7s(lua, row, kind):
    module, input, target, expected = row
    gradient = lua(f"""
        require '{"nn" if kind == "double" else "cunn"}'
        local function T(values) return torch.Tensor(values):{kind}() end
        local module, input, target = nn.{module}:type(T{{}}:type()), {input}, {target or "nil"}
        local output = module:forward(input, target)
        return module:backward(input, target or output:clone():fill(1))
    """)
    parts = gradient if isinstance(gradient, list) else [gradient]
    found = [each for part in parts for each in part.flatten().tolist()]
    assert found == pytest.approx(list(map(float, expected.split())), rel=1e-9, abs=1e-9)


@pytest.mark.parametrize(
    ("module", "second"),
    [("L1HingeEmbeddingCriterion()", "1"), ("PairwiseDistance(1)", "x[{{1}}]")],
)
def test_an_l1_distance_tosses_for_the_sign_of_each_zero(lua, module, second):
    found, tosses = lua(f"""
        require 'nn'
        local module, x, y, tosses = nn.{module}, torch.ones(20), torch.ones(20), {{-1}}
        y[1] = 2
        module:forward({{x, y}}, 1)
        local found = module:backward({{x, y}}, {second})[1]:totable()
        torch.manualSeed(1)
        for i = 2, 20 do tosses[i] = 2 * torch.random(2) - 3 end
        return found, tosses
    """)
    assert found == tosses


def test_an_impossible_class_adds_nothing_to_a_divergence(lua):
    lua("require 'nn'; p = torch.Tensor{0, 1}")
    assert lua("return nn.DistKLDivCriterion():forward(torch.log(p), p)") == 0
