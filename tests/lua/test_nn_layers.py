"""Each layer's and criterion's values and gradients, against PyTorch."""

import pytest
import torch as real

import trepl

F = real.nn.functional

# Lua | the size of the input, or a list of sizes | PyTorch, with x, the weight w and the bias b
LAYERS = """
Linear(4, 3) | 4 | F.linear(x, w, b)
Linear(4, 3) | 2, 4 | F.linear(x, w, b)
Linear(4, 3, false) | 2, 4 | F.linear(x, w)
Threshold(0.1, -2) | 2, 4 | F.threshold(x, 0.1, -2)
Threshold(0.1, -2, true) | 2, 4 | F.threshold(x, 0.1, -2)
ReLU() | 2, 4 | x.relu()
ReLU(true) | 2, 4 | x.relu()
ReLU6() | 2, 4 | F.relu6(x)
LeakyReLU() | 2, 4 | F.leaky_relu(x)
LeakyReLU(0.2, true) | 2, 4 | F.leaky_relu(x, 0.2)
PReLU() | 2, 4 | F.prelu(x, w)
PReLU(2) | 2, 3, 4 | F.prelu(x[None], w)[0]
ELU(0.5, true) | 2, 4 | F.elu(x, 0.5)
HardTanh(-0.5, 0.3, true) | 2, 4 | x.clamp(-0.5, 0.3)
Clamp(0, 1) | 2, 4 | x.clamp(0, 1)
Tanh() | 2, 4 | x.tanh()
Sigmoid() | 2, 4 | x.sigmoid()
LogSigmoid() | 2, 4 | F.logsigmoid(x)
SoftPlus(2) | 2, 4 | F.softplus(x, 2)
SoftSign() | 2, 4 | F.softsign(x)
SoftShrink() | 2, 4 | F.softshrink(x)
HardShrink(0.3) | 2, 4 | F.hardshrink(x, 0.3)
TanhShrink() | 2, 4 | F.tanhshrink(x)
SoftMax() | 4 | x.softmax(0)
SoftMax() | 2, 3, 4 | x.softmax(0)
SpatialSoftMax() | 2, 3, 2, 2 | x.softmax(1)
SoftMin() | 2, 4 | (-x).softmax(1)
LogSoftMax() | 2, 4 | x.log_softmax(1)
GatedLinearUnit() | 2, 4 | F.glu(x)
GatedLinearUnit(1) | 2, 4 | F.glu(x, 0)
Euclidean(4, 3) | 2, 4 | real.cdist(x, w.T)
Cosine(4, 3) | 4 | F.cosine_similarity(x[None], w)
Maxout(4, 3, 2) | 2, 4 | F.linear(x, w, b).view(2, 2, 3).amax(1)
LayerNormalization(4, 0.5) | 2, 4 | F.layer_norm(x, [4], w, b, 0)
LayerNormalization(4, nil, nil, false) | 4 | F.layer_norm(x, [4], eps=0)
GradientReversal(2) | 2, 4 | 3 * x.detach() - 2 * x
Power(3) | 2, 4 | x**3
Sequential():add(nn.Abs()):add(nn.Log()) | 2, 4 | x.abs().log()
Sequential():add(nn.Square()):add(nn.Sqrt(0.5)) | 2, 4 | (x * x + 0.5).sqrt()
Sequential():add(nn.Exp()):add(nn.MulConstant(3, true)) | 2, 4 | x.exp() * 3
AddConstant(2, true) | 2, 4 | x + 2
AddConstant(torch.range(1, 4), true) | 2, 4 | x + real.arange(1, 5)
Normalize(2) | 2, 4 | x / (x.square().sum(1, True) + 1e-10).sqrt()
Add(4) | 2, 4 | x + b
Add(4, true) | 2, 4 | x + b
CAdd(1, 4) | 2, 4 | x + b
Mul() | 2, 4 | x * w
CMul(3, 4) | 2, 3, 4 | x * w
View(4) | 2, 2 | x.view(4)
View(4) | 3, 2, 2 | x.view(3, 4)
View(-1):setNumInputDims(2) | 1, 2, 2 | x.view(1, 4)
View(-1, 2) | 3, 2, 2 | x.view(6, 2)
Reshape(4) | 2, 2 | x.view(4)
Reshape(4) | 1, 2, 2 | x.view(1, 4)
Reshape(4, false) | 1, 2, 2 | x.view(4)
Squeeze(nil, 2) | 1, 1, 3 | x[0]
Unsqueeze(1, 1) | 2, 4 | x[:, None]
Replicate(3, 1, 1) | 2, 4 | x[:, None].expand(2, 3, 4)
Transpose({1, 2}, {2, 3}) | 2, 3, 4 | x.permute(1, 2, 0)
Contiguous() | 2, 4 | x
Copy() | 2, 4 | x
Identity() | 2, 4 | x
Narrow(2, 2, 2) | 2, 4 | x[:, 1:3]
Narrow(-1, 2, -2) | 2, 5 | x[:, 1:-1]
Select(2, -1) | 2, 4 | x[:, -1]
Padding(1, 2, 1, 7) | 2, 4 | F.pad(x, (0, 2), value=7)
Padding(1, -1) | 2, 4 | F.pad(x, (0, 0, 1, 0))
Sum(1, 1) | 2, 4 | x.sum(1)
Mean() | 4 | x.mean(0, True)
Max(2) | 2, 4 | x.amax(1)
Min(1) | 2, 4 | x.amin(0)
SplitTable(1, 1) | 2, 3 | list(x.unbind(1))
JoinTable(1, 1) | [(2, 3), (2, 1)] | real.cat(x, 1)
SelectTable(-1) | [(2, 3), (2, 1)] | x[1]
NarrowTable(2, 2) | [(2,), (3,), (4,)] | x[1:]
FlattenTable() | [(2,), (3,)] | x
CAddTable() | [(2, 3), (6,), (2, 3)] | x[0] + x[1].view(2, 3) + x[2]
CAddTable(true) | [(2, 3), (2, 3)] | x[0] + x[1]
CSubTable() | [(3,), (3,)] | x[0] - x[1]
CMulTable() | [(3,), (3,), (3,)] | x[0] * x[1] * x[2]
CDivTable() | [(3,), (3,)] | x[0] / x[1]
CMaxTable() | [(5,), (5,)] | real.maximum(*x)
CMinTable() | [(5,), (5,)] | real.minimum(*x)
MM(true, false) | [(2, 3, 4), (2, 3, 5)] | x[0].mT @ x[1]
MV(true) | [(3, 4), (3,)] | x[0].T @ x[1]
Bilinear(3, 4, 5) | [(2, 3), (2, 4)] | F.bilinear(*x, w, b)
DotProduct() | [(2, 3), (2, 3)] | (x[0] * x[1]).sum(1)
CosineDistance() | [(3,), (3,)] | F.cosine_similarity(x[0][None], x[1][None])
PairwiseDistance(1) | [(2, 3), (2, 3)] | (x[0] - x[1]).abs().sum(1)
BatchNormalization(4) | 3, 4 | F.batch_norm(x, None, None, w, b, True)
SpatialBatchNormalization(3) | 1, 3, 2, 2 | F.instance_norm(x, weight=w, bias=b)
SpatialBatchNormalization(3, 0.1, nil, false) | 2, 3, 2, 2 | F.batch_norm(x, None, None, training=True, eps=0.1)
SpatialConvolution(2, 3, 3, 2, 2, 1, 1, 0) | 2, 2, 5, 6 | F.conv2d(x, w, b, (1, 2), (0, 1))
SpatialConvolution(2, 3, 3, 3, 1, 1, 1):noBias() | 2, 4, 4 | F.conv2d(x, w, None, 1, 1)
SpatialConvolutionMM(2, 3, 3, 2) | 2, 4, 4 | F.conv2d(x, w.view(3, 2, 2, 3), b)
SpatialDilatedConvolution(1, 2, 2, 2, 1, 1, 0, 0, 2, 1) | 1, 4, 4 | F.conv2d(x, w, b, dilation=(1, 2))
SpatialFullConvolution(2, 3, 3, 2, 2, 1, 1, 0, 1) | 2, 2, 3, 3 | F.conv_transpose2d(x, w, b, (1, 2), (0, 1), (0, 1))
SpatialFullConvolution(1, 1, 3, 3, 2, 2) | [(1, 2, 2), (1, 6, 5)] | F.conv_transpose2d(x[0], w, b, 2, 0, (1, 0))
SpatialMaxPooling(3, 2) | 2, 4, 6 | F.max_pool2d(x, (2, 3))
SpatialMaxPooling(3, 3, 2, 2, 1, 0):ceil() | 1, 2, 6, 6 | F.max_pool2d(x, 3, 2, (0, 1), ceil_mode=True)
SpatialAveragePooling(3, 2) | 2, 4, 5 | F.avg_pool2d(x, (2, 3), 1)
SpatialAveragePooling(3, 3, 2, 2, 1, 1):ceil():setCountExcludePad() | 1, 6, 6 | F.avg_pool2d(x, 3, 2, 1, True, False)
SpatialAdaptiveMaxPooling(3, 2) | 1, 5, 5 | F.adaptive_max_pool2d(x, (2, 3))
SpatialAdaptiveAveragePooling(3, 2) | 1, 5, 5 | F.adaptive_avg_pool2d(x, (2, 3))
SpatialZeroPadding(1, -1, 0, 2) | 1, 3, 3 | F.pad(x, (1, -1, 0, 2))
SpatialReflectionPadding(1) | 1, 3, 3 | F.pad(x, (1, 1, 1, 1), "reflect")
SpatialReplicationPadding(2, 0, 1, 0) | 1, 3, 3 | F.pad(x, (2, 0, 1, 0), "replicate")
SpatialUpSamplingNearest(2) | 1, 2, 3 | F.interpolate(x[None], scale_factor=2)[0]
SpatialUpSamplingBilinear(2) | 1, 1, 2, 3 | F.interpolate(x, (4, 6), mode="bilinear", align_corners=True)
SpatialUpSamplingBilinear{owidth = 4, oheight = 3} | 1, 1, 2, 3 | F.interpolate(x, (3, 4), mode="bilinear", align_corners=True)
SpatialSubSampling(2, 3, 2) | 2, 4, 4 | F.avg_pool2d(x, (2, 3), 1, divisor_override=1) * w[:, None, None] + b[:, None, None]
SpatialLPPooling(1, 2, 2, 2) | 1, 4, 4 | F.lp_pool2d(x, 2, 2)
SpatialCrossMapLRN(3, 0.5) | 1, 4, 2, 2 | F.local_response_norm(x, 3, 0.5)
SpatialConvolution('1', 2, 3, 3, 1, 1, 3 / 2) | 1, 4, 4 | F.conv2d(x, w, b, 1, 1)
SpatialConvolutionMap(nn.tables.full(2, 3), 3, 2, 2, 1) | 2, 4, 5 | F.conv2d(x, w.view(3, 2, 2, 3), b, (1, 2))
SpatialConvolutionMap(nn.tables.oneToOne(2), 2, 2) | 3, 2, 3, 3 | F.conv2d(x, w[:, None], b, groups=2)
SpatialDilatedMaxPooling(2, 2, 1, 1, 0, 0, 2, 1) | 1, 4, 4 | F.max_pool2d(x, 2, 1, 0, (1, 2))
Sequential():add(pooling):add(nn.SpatialMaxUnpooling(pooling)):clone() | 2, 2, 5, 7 | F.max_unpool2d(*F.max_pool2d(x, (2, 3), return_indices=True), (2, 3), output_size=(5, 7))
SpatialSubtractiveNormalization(2, torch.ones(3, 5)) | 2, 4, 6 | x - F.avg_pool2d(x.mean(0, True), (3, 5), 1, (1, 2), count_include_pad=False)
SpatialDivisiveNormalization(2, torch.ones(3)) | 1, 2, 4, 4 | x / F.avg_pool2d(x.square().mean(1, True), 3, 1, 1).sqrt() * F.avg_pool2d(x * 0 + 1, 3, 1, 1)
SpatialContrastiveNormalization(2, torch.ones(1), 9, 2) | 2, 3, 3 | (x - x.mean(0)) / 2
VolumetricConvolution(2, 3, 1, 2, 3, 1, 2, 1, 0, 1) | 2, 3, 4, 5 | F.conv3d(x, w, b, (1, 1, 2), (0, 1, 1))
VolumetricFullConvolution(2, 1, 1, 3, 2, 1, 2, 1, 0, 1, 0, 0, 1) | 1, 2, 2, 2, 3 | F.conv_transpose3d(x, w, b, (1, 1, 2), (0, 0, 1), (0, 0, 1))
VolumetricMaxPooling(1, 3, 2):ceil() | 1, 2, 3, 4 | F.max_pool3d(x, (1, 2, 3), ceil_mode=True)
VolumetricAveragePooling(1, 3, 2) | 1, 2, 4, 6 | F.avg_pool3d(x, (1, 2, 3))
PixelShuffle(2) | 4, 2, 2 | F.pixel_shuffle(x, 2)
TemporalConvolution(2, 3, 2, 2) | 6, 2 | F.linear(x.view(3, 4), w, b)
TemporalMaxPooling(2) | 2, 4, 3 | x.view(2, 2, 2, 3).amax(2)
Concat(2):add(nn.Tanh()):add(nn.Linear(4, 3)) | 2, 4 | real.cat([x.tanh(), F.linear(x, w, b)], 1)
DepthConcat(1):add(nn.Tanh()):add(nn.Narrow(2, 1)) | 2, 4 | real.cat([x.tanh(), F.pad(x[:, :1], (1, 2))])
Parallel(2, 1):add(nn.Tanh()):add(nn.Linear(3, 1)) | 3, 2 | real.cat([x[:, 0].tanh(), F.linear(x[:, 1], w, b)])
ConcatTable():add(nn.Identity()):add(nn.Linear(4, 3)) | 2, 4 | [x, F.linear(x, w, b)]
ConcatTable():add(nn.CMulTable()):add(nn.SelectTable(1)) | [(3,), (3,)] | [x[0] * x[1], x[0]]
Bottle(nn.Linear(4, 3)) | 2, 5, 4 | F.linear(x, w, b)
MapTable(nn.Tanh()) | [(2,), (4,), (3,)] | [each.tanh() for each in x]
ParallelTable():add(nn.Tanh()):add(nn.Linear(4, 3)) | [(2,), (4,)] | [x[0].tanh(), F.linear(x[1], w, b)]
"""  # noqa: E501

# Lua | the target | PyTorch, with the input x of size 3x4, the target y and the weights w
CRITERIA = """
MSECriterion() | values | F.mse_loss(x, y)
MSECriterion(false) | values.view(12) | F.mse_loss(x.view(12), y, reduction="sum")
AbsCriterion() | values | F.l1_loss(x, y)
SmoothL1Criterion() | values * 3 | F.smooth_l1_loss(x, y)
BCECriterion() | values | F.binary_cross_entropy(x, y)
BCECriterion(w, false) | values | F.binary_cross_entropy(x, y, w, reduction="sum")
DistKLDivCriterion() | values | F.kl_div(x, y, reduction="none").mean()
SoftMarginCriterion() | signs | F.soft_margin_loss(x, y)
MarginCriterion(0.5) | signs | (0.5 - x * y).relu().mean()
HingeEmbeddingCriterion(0.5) | signs | F.hinge_embedding_loss(x, y, 0.5)
ClassNLLCriterion() | classes | F.nll_loss(x, y - 1)
ClassNLLCriterion(w) | classes.double() | F.nll_loss(x, y.long() - 1, w)
ClassNLLCriterion(nil, true, 1) | classes | F.nll_loss(x, y - 1, ignore_index=0)
ClassNLLCriterion(w, false, 4) | classes | F.nll_loss(x, y - 1, w, ignore_index=3, reduction="sum")
CrossEntropyCriterion(w) | classes | F.cross_entropy(x, y - 1, w)
MultiMarginCriterion(2, w) | classes | F.multi_margin_loss(x, y - 1, 2, weight=w)
MultiLabelSoftMarginCriterion(w) | values.round() | F.multilabel_soft_margin_loss(x, y, w)
MultiLabelMarginCriterion() | labels | F.multilabel_margin_loss(x, y - 1)
WeightedMSECriterion(w) | values | F.mse_loss(x, y * w)
L1Cost() | values | x.abs().sum()
MultiCriterion():add(nn.MSECriterion(), 2):add(nn.AbsCriterion()) | values | 2 * F.mse_loss(x, y) + F.l1_loss(x, y)
"""  # noqa: E501

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.exhaustive)]


def each(function, value):
    return [function(item) for item in value] if isinstance(value, list) else function(value)


def listed(value):
    return value if isinstance(value, list) else [value]


def ours(value, device="cpu"):
    return each(lambda tensor: trepl.tensor(tensor.detach().numpy(), device=device), value)


def theirs(value):
    return each(lambda tensor: real.tensor(tensor.cpu().numpy()), value)


def leaves(sizes):
    return each(lambda size: real.randn(size, dtype=real.float64).requires_grad_(), sizes)


def build(lua, code, device):
    lua(
        f"require 'nn'; pooling = nn.SpatialMaxPooling(3, 2); m = nn.{code}"
        + ":cudaDouble()" * (device == "cuda")
    )


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("case", LAYERS.strip().split("\n"), ids=lambda case: case.split(" | ")[0])
def test_a_layer_gives_what_pytorch_does(lua, case, device):
    code, sizes, python = case.split(" | ")
    real.manual_seed(0)
    build(lua, code, device)
    x, parameters = leaves(eval(sizes)), theirs(lua("return m:parameters() or {}"))
    names = "b" if code.startswith(("Add", "CAdd")) else "wb"
    scope = dict(zip(names, [tensor.requires_grad_() for tensor in parameters], strict=False))
    expected = eval(python, {"F": F, "real": real, "x": x, **scope})
    real.testing.assert_close(theirs(lua("return m:forward(x)", x=ours(x, device))), expected)

    seeds = each(real.randn_like, expected)
    wanted = real.autograd.grad(expected, listed(x) + parameters, seeds, materialize_grads=True)
    gradients = lua("return m:backward(x, g, 0.5)", g=ours(seeds, device))
    real.testing.assert_close(listed(theirs(gradients)), wanted[: len(listed(x))])
    if parameters:
        lua("m:updateGradInput(x, g); m:accGradParameters(x, g, 0.5)")
        totals = lua("return select(2, m:parameters())")
        real.testing.assert_close(theirs(totals), wanted[len(listed(x)) :])


def check_criterion(lua, x, y, expected, device):
    loss = lua("return (m:forward(x, y))", x=ours(x, device), y=ours(y, device))
    assert loss == pytest.approx(expected.item(), rel=1e-9)
    gradients = listed(theirs(lua("return m:backward(x, y)")))
    real.testing.assert_close(gradients, real.autograd.grad(expected, x))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("case", CRITERIA.strip().split("\n"), ids=lambda case: case.split("|")[0])
def test_a_criterion_gives_what_pytorch_does(lua, case, device):
    code, target, python = case.split(" | ")
    real.manual_seed(0)
    x, values = real.rand(2, 3, 4, dtype=real.float64)
    w, signs = real.rand(4, dtype=real.float64), (values - 0.5).sign()
    classes, labels = real.tensor([4, 1, 2]), real.tensor([[2, 4, 0, 1], [0] * 4, [3, 0, 0, 0]])
    y = eval(target, {"values": values, "signs": signs, "classes": classes, "labels": labels})
    lua("", w=ours(w))
    build(lua, code, device)
    expected = eval(python, {"F": F, "x": x.requires_grad_(), "y": y, "w": w})
    check_criterion(lua, x, y, expected, device)


@pytest.mark.parametrize(
    ("code", "size", "loss"),
    [
        ("MarginRankingCriterion(0.3)", (3,), F.margin_ranking_loss),
        ("CosineEmbeddingCriterion(0.3)", (3, 2), F.cosine_embedding_loss),
    ],
)
def test_a_criterion_of_a_pair_gives_what_pytorch_does(lua, code, size, loss):
    real.manual_seed(0)
    x, y = leaves([size, size]), real.tensor([1, -1, -1], dtype=real.float64)
    build(lua, code, "cpu")
    check_criterion(lua, x, y, loss(*x, y, margin=0.3), "cpu")


@pytest.mark.parametrize("label", [1, -1])
def test_the_l1_hinge_is_the_hinge_of_the_distance(lua, label):
    real.manual_seed(0)
    x, y = leaves([(3,), (3,)]), real.tensor([label], dtype=real.float64)
    build(lua, "L1HingeEmbeddingCriterion(9)", "cpu")
    check_criterion(lua, x, y, F.hinge_embedding_loss(real.dist(*x, 1), y, 9), "cpu")


@pytest.mark.parametrize("device", DEVICES)
def test_each_pixel_has_a_class(lua, device):
    real.manual_seed(0)
    x, y = leaves((2, 3, 2, 4)), real.randint(1, 4, (2, 2, 4))
    build(lua, "SpatialClassNLLCriterion(torch.Tensor{1, 2, 3})", device)
    check_criterion(lua, x, y, F.nll_loss(x, y - 1, x.new_tensor([1, 2, 3])), device)


@pytest.mark.parametrize("device", DEVICES)
def test_a_lookup_table_takes_any_type_of_index(lua, device):
    build(lua, "LookupTable(5, 3, 2):scaleGradByFreq()", device)
    weight, words = theirs(lua("return m.weight")).requires_grad_(), real.tensor([[1, 5], [2, 5]])
    expected = F.embedding(words - 1, weight, padding_idx=1, scale_grad_by_freq=True)
    for given in (words, words.float(), words.byte()):
        real.testing.assert_close(theirs(lua("return m:forward(x)", x=ours(given))), expected)
    seed = real.arange(12.0, dtype=real.float64).view(2, 2, 3)
    total = lua("m:backward(x, g); return m.gradWeight", g=ours(seed, device))
    real.testing.assert_close(theirs(total), real.autograd.grad(expected, weight, seed)[0])


def test_batch_normalization_counts_a_batch_once_and_evaluates_with_the_counts(lua):
    real.manual_seed(0)
    build(lua, "BatchNormalization(4, 1e-3, 0.3)", "cpu")
    model, x = real.nn.BatchNorm1d(4, 1e-3, 0.3).double(), leaves((5, 4))
    model.weight.data = theirs(lua("return m.weight"))
    model(x)
    lua("m:forward(x); m:backward(x, x); m:updateGradInput(x, x)", x=ours(x))
    lua("m.gradWeight = nil; m:accGradParameters(x, x); m:evaluate()")
    expected = model.eval()(x)
    real.testing.assert_close(theirs(lua("return m:forward(x)")), expected)
    real.testing.assert_close(
        theirs(lua("return m:backward(x, x)")), real.autograd.grad(expected, x, x)[0]
    )
