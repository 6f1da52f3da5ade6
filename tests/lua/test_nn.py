"""What Torch7's programs rely on in modules: fields, buffers, sharing, files and errors."""

from pathlib import Path

import pytest

from trepl.lua.errors import LuaError

MODELS = Path(__file__).parent.parent / "formats/data/t7"


@pytest.fixture
def lua(lua):
    lua("""
        require 'nn'
        function near(a, b) return a:isSameSizeAs(b) and (a - b):abs():max() < 1e-12 end
        function mlp()
           return nn.Sequential():add(nn.Linear(3, 4)):add(nn.Tanh()):add(nn.Linear(4, 2))
        end
        x, g = torch.randn(5, 3), torch.randn(5, 2)
    """)
    return lua


@pytest.mark.parametrize(("name", "tolerance"), [("mlp", 1e-12), ("convnet", 1e-5)])
def test_a_model_saved_by_torch7_gives_its_recorded_output(lua, name, tolerance):
    code = """
        local saved = torch.load(file)
        return saved.model:forward(saved.input), saved.output
    """
    got, recorded = lua(code, file=str(MODELS / f"{name}.t7"))
    assert got.shape == recorded.shape
    assert (got - recorded).abs().max() < tolerance


OLD_LAYOUTS = [
    "nn.SpatialConvolution(2, 3, 2, 2, 1, 1, 1, 1) | m.padding, m.padW, m.padH = 1, nil, nil",
    "nn.SpatialConvolution(2, 3, 2, 2) | m.weight, m.padW, m.padH = m.weight:view(3, 8), nil, nil",
    "nn.SpatialMaxPooling(2, 2) | m.ceil_mode, m.padW, m.padH, m._type = nil",
    "nn.SpatialAveragePooling(2, 2) | m.ceil_mode, m.count_include_pad, m.padW, m.padH = nil",
    "nn.SpatialFullConvolution(2, 1, 2, 2) | m.adjW, m.adjH = nil",
    "nn.SpatialBatchNormalization(2) | m.running_std, m.running_var = (m.running_var + m.eps):rsqrt()",  # noqa: E501
    "nn.View(-1) | m.output, m.gradInput = nil",
    "nn.ReLU() | m.inplace = nil",
]


@pytest.mark.parametrize("case", OLD_LAYOUTS)
def test_a_module_with_the_fields_of_an_early_torch7_runs(lua, case):
    module, ageing = case.split(" | ")
    assert lua(f"""
        local m, images = {module}, torch.randn(2, 2, 4, 4)
        m:forward(images)
        m:evaluate()
        local expected, text = m:forward(images):clone(), tostring(m)
        {ageing}
        m = torch.deserialize(torch.serialize(m))
        return near(m:forward(images), expected) and tostring(m) == text
    """)


@pytest.mark.parametrize(
    "case",
    [
        "Linear(4, 3) | w:uniform(-0.5, 0.5); b:uniform(-0.5, 0.5)",
        "SpatialConvolution(4, 3, 2, 2) | w:uniform(-0.25, 0.25); b:uniform(-0.25, 0.25)",
        "SpatialFullConvolution(4, 3, 2, 2) | w:uniform(-0.25, 0.25); b:uniform(-0.25, 0.25)",
        "BatchNormalization(3) | w:uniform(); b:zero()",
        "LookupTable(4, 3) | w:normal()",
    ],
)
def test_a_layer_draws_its_parameters_as_torch7_does(lua, case):
    module, drawing = case.split(" | ")
    assert lua(f"""
        torch.manualSeed(3)
        local m, after = nn.{module}, torch.random()
        local w, b = m.weight:clone(), m.bias and m.bias:clone()
        torch.manualSeed(3)
        {drawing}
        return torch.random() == after and w:equal(m.weight) and (not b or b:equal(m.bias))
    """)


HOLDS = {
    "the output and gradInput are the same tensors each time": """
        local m = mlp()
        local output, gradInput = m.output, m.gradInput
        return rawequal(m:forward(x), output) and rawequal(m:backward(x, g), gradInput)
           and rawequal(m:forward(x[1]), output) and output:dim() == 1
    """,
    "backward takes the gradient at the input that it is given": """
        local m = nn.Linear(3, 2)
        m:forward(x)
        m:forward(x * 2)
        m:backward(x, g)
        return near(m.gradWeight, g:t() * x)
    """,
    "a view shares the input's memory and a narrow does not": """
        local viewed, narrowed = nn.View(15):forward(x), nn.Narrow(1, 1):forward(x)
        x:fill(7)
        return viewed:min() == 7 and narrowed:max() < 7
    """,
    "a layer in place overwrites its input": """
        return nn.ReLU(true):forward(x):isSetTo(x) and x:min() == 0
    """,
    "dropout masks the gradient as it did the input, and rests in evaluation": """
        torch.manualSeed(2)
        local noise, m = torch.Tensor(5, 3):bernoulli(0.75):div(0.75), nn.Dropout(0.25)
        torch.manualSeed(2)
        local trains = near(m:forward(x), torch.cmul(x, noise)) and near(m:backward(x, x), m.output)
        m:evaluate()
        return trains and noise:min() == 0 and m:forward(x):equal(x)
    """,
    "spatial dropout drops whole planes, and scales down in evaluation": """
        local m, images = nn.SpatialDropout(0.5), torch.ones(20, 2, 2)
        local planes = m:forward(images):view(20, 4):sum(2)
        m:evaluate()
        return planes:eq(0):sum() + planes:eq(4):sum() == 20 and m:forward(images):max() == 0.5
    """,
    "the other noisy layers draw in training and take the mean in evaluation": """
        local white, leaky = nn.WhiteNoise(3, 2), nn.RReLU(0.2, 0.4)
        torch.manualSeed(2)
        local noise = torch.Tensor(5, 3):normal(3, 2)
        local slopes = torch.Tensor(x:le(0):sum()):uniform(0.2, 0.4)
        torch.manualSeed(2)
        local trains = near(white:forward(x), x + noise)
           and near(torch.cdiv(leaky:forward(x), x)[x:le(0)], slopes)
           and near(leaky:backward(x, x), leaky.output)
        white:evaluate(); leaky:evaluate()
        return trains and near(white:forward(x), x + 3)
           and near(leaky:forward(x), nn.LeakyReLU(0.3):forward(x))
    """,
    "volumetric dropout drops whole volumes": """
        local sums = nn.VolumetricDropout():forward(torch.ones(20, 2, 2, 2)):view(20, 8):sum(2)
        return sums:eq(0):sum() + sums:eq(8):sum() == 20 and sums:std() > 0
    """,
    "a penalty changes only the gradient": """
        local m = nn.L1Penalty(3, true)
        return m:forward(x):equal(x) and math.abs(m.loss - x:norm(1) / 5) < 1e-12
           and near(m:backward(x, x), x + torch.sign(x) / 5)
    """,
    "Index and OneHot count from 1, and give their indices no gradient": """
        local rows, pick, hot = torch.LongTensor{2, 2}, nn.Index(1), nn.OneHot(3)
        local gradients = pick:backward({x, rows}, pick:forward{x, rows})
        return near(gradients[1][2], x[2] * 2) and gradients[2]:sum() == 0
           and hot:forward(rows):equal(torch.Tensor{{0, 1, 0}, {0, 1, 0}})
           and hot:backward(rows, hot.output):equal(torch.zeros(2))
    """,
    "a random table deals out each input plane before any comes again": """
        local rows = nn.tables.random(6, 4, 3)
        return rows[{{7, 12}, 1}]:sort():equal(torch.range(1, 6)) and rows[{12, 2}] == 4
    """,
    "a program's own class replaces all of ours of that name": """
        local Own = torch.class('nn.OneHot', 'nn.Identity')
        return nn.OneHot():forward(x) == x and nn.OneHot():backward(x, g) == g
    """,
    "getParameters makes the parameters views of one vector, in order": """
        local m = mlp()
        local expected = m:forward(x):clone()
        m:getParameters()
        local flat, gradients = m:getParameters()
        local same = m:forward(x):equal(expected)
        m:backward(x, g)
        flat:range(1, 26)
        return same and m:get(1).bias[1] == 13 and gradients[26] == m:get(3).gradBias[2]
    """,
    "getParameters leaves out the rest of a larger storage": """
        local m = mlp()
        m:getParameters()
        local bias = m:get(3).bias:clone()
        local flat = m:get(3):getParameters()
        return flat:size(1) == 10 and flat:sub(9, 10):equal(bias)
    """,
    "shared parameters count once, and stay shared through a change of type": """
        local m = mlp()
        local twins = nn.ParallelTable():add(m)
        twins:add(m:clone('weight', 'bias', 'gradWeight', 'gradBias')):float()
        local flat = twins:getParameters():fill(2)
        return flat:size(1) == 26 and flat:type() == twins:type()
           and twins:get(2):get(1).weight:min() == 2
    """,
    "a clone is apart": """
        local m = mlp()
        local copy = m:clone()
        copy:get(1).weight:zero()
        return m:get(1).weight:norm() > 0 and copy:get(3).weight:equal(m:get(3).weight)
    """,
    "backwardUpdate takes the step of backward and updateParameters": """
        local one = mlp()
        local other = one:clone()
        one:forward(x); one:backward(x, g); one:updateParameters(0.1)
        other:forward(x); other:backwardUpdate(x, g, 0.1)
        return near(one:getParameters(), (other:getParameters()))
    """,
    "a replaced accGradParameters freezes a layer, and a removed gradInput stays so": """
        local m = mlp()
        m:get(3).accGradParameters, m:get(1).gradInput = function() end, nil
        m:forward(x)
        return m:backward(x, g) == nil and m:get(3).gradWeight:norm() == 0
           and m:get(1).gradWeight:norm() > 0
    """,
    "a subclass of a layer reaches its parent's halves": """
        local Twice, parent = torch.class('nn.Twice', 'nn.Linear')
        function Twice:updateOutput(input) return parent.updateOutput(self, input):mul(2) end
        function Twice:updateGradInput(input, grad)
           return parent.updateGradInput(self, input, grad * 2)
        end
        local m = nn.Sequential():add(nn.Twice(3, 2, false)):clone()
        local weight = m:get(1).weight
        return near(m:forward(x), x * weight:t() * 2) and near(m:backward(x, g), g * weight * 2)
    """,
    "a criterion of the user's works beside the others": """
        local Total = torch.class('nn.Total', 'nn.Criterion')
        function Total:updateOutput(input) return input:sum() end
        function Total:updateGradInput(input) return self.gradInput:resizeAs(input):fill(1) end
        local both = nn.ParallelCriterion():add(nn.Total(), 3):add(nn.MSECriterion())
        local loss, gradients = both({x, g}, {x, g})
        return loss == 3 * x:sum() and gradients[1]:min() == 3 and gradients[2]:norm() == 0
    """,
    "a class may be a number": """
        local scores = torch.Tensor{1, 2, 4}
        local loss, weight = nn.ClassNLLCriterion():forward(scores, 3)
        local entropy = nn.CrossEntropyCriterion():forward(scores, 3)
        return nn.MSECriterion().output == 0 and loss == -4
           and weight == 1 and math.abs(entropy - 0.169846) < 1e-6
    """,
    "modes, searches and clearState reach nested modules": """
        local m = nn.Sequential():add(mlp()):add(nn.Dropout())
        m:evaluate()
        m:forward(x)
        local found, holders = m:clearState():findModules('nn.Linear')
        return #found == 2 and holders[2] == m:get(1) and found[1].train == false
           and found[1].output:dim() == 0 and #m:listModules() == 6 and x:dim() == 2
    """,
    "insert, remove and replace edit a network": """
        local m = mlp()
        m:insert(nn.ReLU(), 1)
        m:remove()
        m:replace(function(each) return torch.type(each) == 'nn.Tanh' and nn.Abs() or each end)
        return m:size() == 3 and m:forward(x):min() >= 0 and m.output:size(2) == 4
    """,
    "a MapTable steps once by the gradients of all its inputs": """
        local m = nn.MapTable(nn.Linear(3, 2))
        local weight = m.module.weight:clone()
        m:forward{x, x}
        m:backward({x, x}, {g, g})
        m:updateParameters(1)
        return near(m.module.weight, weight - g:t() * x * 2) and #m:forward{x} == 1
    """,
    "Jacobian tells a right gradient from a wrong one": """
        local m, test = nn.Linear(3, 2), nn.Jacobian
        local right = test.testJacobian(m, x[1])
           + test.testJacobianParameters(m, x[1], m.weight, m.gradWeight)
        function m:updateGradInput(input, grad)
           return nn.Linear.updateGradInput(self, input, grad):mul(2)
        end
        return right < 1e-8 and test.testJacobian(m, x[1]) > 0.1
    """,
    "StochasticGradient fits a line": """
        local data, m = {size = function() return 5 end}, nn.Linear(1, 1)
        for i = 1, 5 do data[i] = {torch.Tensor{i / 5}, torch.Tensor{2 * i / 5}} end
        local trainer = nn.StochasticGradient(m, nn.MSECriterion())
        trainer.learningRate, trainer.verbose = 0.3, false
        trainer:train(data)
        return math.abs(m.weight[1][1] - 2) < 0.01
    """,
}


@pytest.mark.parametrize("claim", HOLDS)
def test_it_holds_that(lua, claim):
    assert lua(HOLDS[claim]) is True


def test_a_network_prints_as_in_torch7(lua):
    text = lua("""
        local branches = nn.ConcatTable():add(nn.Sequential():add(nn.View(-1, 4)))
        branches:add(nn.Sequential():add(nn.Linear(2, 3, false)))
        return tostring(nn.Sequential():add(nn.SpatialConvolution(1, 8, 5, 3, 1, 1, 2, 1))
           :add(nn.SpatialBatchNormalization(8)):add(nn.SpatialMaxPooling(2, 2))
           :add(nn.Dropout()):add(branches))
    """)
    assert text.split("\n") == [
        "nn.Sequential {",
        "  [input -> (1) -> (2) -> (3) -> (4) -> (5) -> output]",
        "  (1): nn.SpatialConvolution(1 -> 8, 5x3, 1,1, 2,1)",
        "  (2): nn.SpatialBatchNormalization (4D) (8)",
        "  (3): nn.SpatialMaxPooling(2x2, 2,2)",
        "  (4): nn.Dropout(0.500000)",
        "  (5): nn.ConcatTable {",
        "    input",
        "      |`-> (1): nn.Sequential {",
        "      |      [input -> (1) -> output]",
        "      |      (1): nn.View(-1, 4)",
        "      |    }",
        "       `-> (2): nn.Sequential {",
        "             [input -> (1) -> output]",
        "             (1): nn.Linear(2 -> 3) without bias",
        "           }",
        "       ... -> output",
        "  }",
        "}",
    ]


REFUSED = """
nn.Linear(3) | nn.Linear: expected (inputSize, outputSize, [bias]) with a number as outputSize
nn.Linear(0, 2) | nn.Linear: expected positive sizes: a parameter would be 2x0
mlp():updateParameters() | updateParameters needs a learning rate
nn.JoinTable(1):forward({x, g}) | part 2 is torch.DoubleTensor of size 5x2
nn.Linear('three', 2) | with a number as inputSize: got 'three'
nn.Transpose(1, 2) | nn.Transpose: expected pairs of dimensions
nn.CSubTable():forward({x, x, x}) | expected a table of 2 tensors
nn.ConcatTable():add(nn.Identity()):add(nn.Identity()):backward(x, {x}) | is a table of 1
nn.SpatialMaxUnpooling(nn.SpatialMaxPooling(2, 2)):forward(x) | its pooling layer must run first
nn.SpatialContrastiveNormalization(1, torch.ones(3, 4)) | kernel of odd sizes
nn.SpatialConvolutionMap(nn.tables.full(2, 1), 1, 1):forward(x:view(1, 5, 3)) | index 2 is out
nn.OneHot(3):forward(torch.Tensor{4}) | nn.OneHot: index 4 is out of range
nn.ClassNLLCriterion(torch.ones(4)):forward(x[1], 1) | weights is torch.DoubleTensor of size 4
nn.SparseLinear(3, 2) | trepl's nn has no SparseLinear
torch.deserialize((torch.serialize(nn.Abs()):gsub('Abs', 'Odd'))) | <nn.Odd>; trepl's nn lacks it
nn.Dropout(1) | nn.Dropout: expected 0 <= p < 1
nn.View(-1, -1) | nn.View: one size may be -1
nn.Sequential():add(nn.Tanh) | nn.Sequential: expected a module
nn.Linear(4, 2):forward(x) | nn.Linear: inconsistent tensor size
nn.Linear(3, 2):backward(x, g:t()) | gradOutput is torch.DoubleTensor of size 2x5, output is
nn.Tanh():forward(x:float()) | nn.Tanh: expected the module's type, torch.DoubleTensor
nn.Tanh():forward({x}) | nn.Tanh: expected a tensor with elements: input is a table
nn.Tanh():backward(x) | gradOutput is nil
nn.CAddTable():forward(x) | nn.CAddTable: expected a table of tensors
nn.CAddTable():forward({x, g}) | nn.CAddTable: inconsistent tensor size
nn.View(4):forward(x) | nn.View: inconsistent tensor size
nn.Select(3, 1):forward(x) | nn.Select: dimension 3 is out of range
nn.Narrow(2, 3, 2):forward(x) | index 4 is out of range for dimension 2
nn.SelectTable(3):forward({x, x}) | index 3 is out of range for a table of 2
nn.ParallelTable():add(mlp()):add(mlp()):forward({x}) | expected a table of 2: input is a table of 1
nn.LookupTable(4, 2):forward(torch.Tensor{0}) | nn.LookupTable: index 0 is out of range
nn.ClassNLLCriterion():forward(x[1], 0) | target 0 is out of range for 3 classes
nn.ClassNLLCriterion():forward(x, torch.ones(4)) | expected a class for each sample
nn.MSECriterion():forward(x, g) | nn.MSECriterion: inconsistent tensor size
nn.BCECriterion():forward(torch.Tensor{2}, torch.Tensor{1}) | between 0 and 1: got 2
nn.Sequential():add(mlp():float()):add(mlp()):getParameters() | expected one type
m = mlp(); nn.Sequential():add(m):add(m:clone('weight')):getParameters() | are misaligned
"""


@pytest.mark.parametrize("case", REFUSED.strip().split("\n"))
def test_a_mistake_is_refused(lua, case):
    code, message = case.split(" | ")
    assert message in lua.fails(code)


def test_an_error_gives_the_users_line_and_the_place_in_the_network(lua):
    with pytest.raises(LuaError) as caught:
        lua("local m = nn.Sequential():add(mlp():add(nn.Linear(7, 1)))\nm:forward(x)")
    lines = str(caught.value).split("\n")
    assert lines[0].startswith("lua:2: nn.Linear: inconsistent tensor size")
    assert lines[1:4] == [
        "  in module 4 of nn.Sequential",
        "  in module 1 of nn.Sequential",
        "stack traceback:",
    ]


@pytest.mark.slow
def test_a_network_trains_on_the_gpu_as_on_the_cpu(lua):
    on_cpu, on_gpu = lua("""
        require 'cunn'
        local function train(m, criterion, input)
           local classes = torch.Tensor{1, 2, 2, 1, 1}:typeAs(input)
           for _ = 1, 2 do
              m:zeroGradParameters()
              m:backward(input, criterion:backward(m:forward(input), classes))
              m:updateParameters(0.5)
           end
           return (m:getParameters())
        end
        local m, criterion = mlp():float(), nn.CrossEntropyCriterion():float()
        return train(m:clone(), criterion, x:float()), train(m:cuda(), criterion:cuda(), x:cuda())
    """)
    assert on_gpu.is_cuda
    assert on_gpu.cpu().allclose(on_cpu, atol=1e-5)
