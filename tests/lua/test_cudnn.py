"""The package `cudnn`. Its layers run on any type, so most of these stay on the CPU."""

import pytest
import torch as oracle
import torch.nn.functional as F

from trepl.formats import t7


@pytest.fixture(autouse=True)
def cudnn(lua):
    lua("require 'cudnn'")


def as_oracle(tensor):
    return oracle.tensor(tensor.tolist(), dtype=oracle.float64, requires_grad=True)


LAYERS = {
    "SpatialConvolution(4, 6, 3, 2, 1, 1, 1, nil, 2)": (
        (2, 4, 5, 5),
        lambda x, w, b: F.conv2d(x, w, b, padding=(0, 1), groups=2),
    ),
    "TemporalConvolution(3, 4, 2, 2, 1)": (
        (2, 5, 3),
        lambda x, w, b: F.conv2d(x[:, None], w.view(4, 1, 2, 3), b, (2, 1), (1, 0))[..., 0].mT,
    ),
    "SpatialAveragePooling(2, 2)": ((1, 2, 4, 4), lambda x: F.avg_pool2d(x, 2)),
    "VolumetricAveragePooling(2, 2, 2, 2, 2, 2, 1, 0, 1)": (
        (1, 1, 4, 4, 4),
        lambda x: F.avg_pool3d(x, 2, 2, (1, 1, 0)),
    ),
    "SpatialMaxPooling(2, 2):ceil()": ((2, 3, 3), lambda x: F.max_pool2d(x, 2, ceil_mode=True)),
    "SpatialCrossMapLRN()": ((1, 6, 2, 2), lambda x: F.local_response_norm(x, 5)),
    "ClippedReLU(0.5)": ((9,), lambda x: x.clamp(0, 0.5)),
    "ReLU()": ((9,), F.relu),
    "Tanh(true)": ((9,), F.tanh),
    "SoftMax()": ((2, 3, 2, 2), lambda x: x.flatten(1).softmax(1).view_as(x)),
    "LogSoftMax()": ((2, 3), lambda x: x.log_softmax(1)),
    "SpatialSoftMax()": ((2, 3, 2, 2), lambda x: x.softmax(1)),
    "VolumetricLogSoftMax()": ((2, 3, 2, 2, 2), lambda x: x.log_softmax(1)),
}


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_computes_what_cudnns_does(lua, layer):
    shape, formula = LAYERS[layer]
    x, output, grad_output, grad_input, parameters, gradients = lua(
        f"""local layer, x = cudnn.{layer}:clone(), torch.randn(unpack(shape))
        local gradOutput = torch.randn(layer:forward(x):size())
        local gradInput, parameters, gradients = layer:backward(x, gradOutput), layer:parameters()
        return x, layer.output, gradOutput, gradInput, parameters or {{}}, gradients or {{}}""",
        shape=shape,
    )
    leaves = [as_oracle(each) for each in (x, *parameters)]
    expected = formula(*leaves)
    expected_gradients = oracle.autograd.grad(expected, leaves, as_oracle(grad_output))
    found = [as_oracle(each) for each in (output, grad_input, *gradients)]
    oracle.testing.assert_close(found, [expected, *expected_gradients])


def test_the_spatial_cross_entropy(lua):
    x, target, loss, gradient = lua("""
        local loss, x = cudnn.SpatialCrossEntropyCriterion(), torch.randn(2, 3, 2, 2)
        local target = torch.LongTensor(2, 2, 2):random(3)
        return x, target, loss:forward(x, target), loss:backward(x, target)""")
    expected = F.cross_entropy(leaf := as_oracle(x), oracle.tensor(target.tolist()) - 1)
    assert loss == pytest.approx(expected.item())
    oracle.testing.assert_close(as_oracle(gradient), oracle.autograd.grad(expected, leaf)[0])


def test_convert_goes_both_ways_and_keeps_the_function(lua):
    kinds, unchanged, back = lua("""
        net = nn.Sequential():add(nn.SpatialConvolutionMM(1, 2, 3, 3)):add(nn.ReLU(true))
           :add(nn.Sequential():add(nn.SpatialAveragePooling(3, 3, 1, 1, 1, 1))):add(nn.Tanh())
        local function kinds()
           local names = {}
           for index, each in ipairs(net:listModules()) do names[index] = torch.type(each) end
           return table.concat(names, ' '):gsub('nn.Sequential ', '')
        end
        local x = torch.randn(1, 1, 5, 5)
        local expected = net:forward(x):clone()
        cudnn.convert(net, cudnn, function(module) return torch.type(module) == 'nn.Tanh' end)
        local converted, unchanged = kinds(), net:forward(x):equal(expected)
        cudnn.convert(net, nn)
        return converted, unchanged and net:forward(x):equal(expected), (kinds())""")
    assert kinds == "cudnn.SpatialConvolution cudnn.ReLU cudnn.SpatialAveragePooling nn.Tanh"
    assert unchanged and back == kinds.replace("cudnn", "nn")


def test_a_model_with_only_the_fields_that_cudnn_saves_runs_on_the_gpu(lua, tmp_path):
    def table(pairs):
        return t7.Table(list(pairs))

    def module(name, **fields):
        buffers = {key: lua("return torch.CudaTensor()") for key in ("output", "gradInput")}
        content = table((key.encode(), value) for key, value in (buffers | fields).items())
        return t7.Object(name, 1, content)

    window = {"kW": 2, "kH": 1, "dW": 2, "dH": 1, "padW": 0, "padH": 0, "ceil_mode": False}
    layers = [
        module("cudnn.ReLU", inplace=True, mode=b"CUDNN_ACTIVATION_RELU"),
        module("cudnn.ClippedReLU", inplace=False, ceiling=6),
        module("cudnn.SpatialAveragePooling", **window),
    ]
    with open(path := tmp_path / "net.t7", "wb") as file:
        t7.Writer(t7.BinaryStream(file)).write(
            module("nn.Sequential", modules=table(enumerate(layers, 1)))
        )
    run = "return net:forward(torch.CudaTensor{{{-1, 2, 4, 9}}}):totable()"
    assert lua(f"net = torch.load(file); {run}", file=str(path)) == [[[1, 5]]]
    assert lua(f"cudnn.convert(net, nn); {run}") == [[[1, 5]]]
