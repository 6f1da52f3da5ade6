"""The replayed operations that op_db lacks, and large tensors, which take other paths."""

import pytest
from trepl.nn.utils import rnn

import trepl
from tests import replays
from trepl import nn

pytestmark = pytest.mark.native

# `x` and `y` are 3 by 4, and `w` is such a leaf, with a gradient. `g` is a generator, `i` holds
# 3 indices, and `n` is a float. All but the sizes differ from call to call.
SMALL = """
    torch.rand(3); torch.randn(20, generator=g); torch.randint(9, (3,))
    torch.randperm(5, generator=g); torch.rand_like(x); torch.randn_like(x.t())
    torch.randint_like(x, 5); torch.normal(x, y.abs()); x.bernoulli_(y.sigmoid())
    x.sigmoid().bernoulli(generator=g); x.abs().multinomial(2)
    x.abs().multinomial(5, True, generator=g); x.random_(5); x[:, 1].exponential_()
    x.geometric_(0.3); F.dropout(w); F.dropout(x, inplace=True); F.dropout1d(w)
    F.alpha_dropout(w, training=True); F.feature_alpha_dropout(w, training=True)
    F.gumbel_softmax(w, hard=True); F.hardsigmoid(w); nn.init.orthogonal_(w)
    nn.init.trunc_normal_(w); nn.init.sparse_(w, 0.5); nn.init.constant_(w, n)
    nn.init.kaiming_uniform_(w); nn.init.xavier_normal_(w, generator=g)
    nn.init.dirac_(x[..., None]); nn.utils.clip_grad_norm_(w, 0.1)
    nn.utils.clip_grad_norm_([w, x], 1, error_if_nonfinite=True)
    nn.utils.clip_grad_value_([w], 0.1); nn.utils.clip_grads_with_norm_([w], 0.1, x.norm())
    nn.utils.get_total_norm([x, y]); nn.utils.parameters_to_vector([w, x])
    nn.utils.vector_to_parameters(y.view(-1), [w]); nn.utils.vector_to_parameters(y.view(-1), [x])
    rnn.pack_padded_sequence(w, (i + 1).cpu(), True, False); rnn.pad_sequence([w[0], x[1, :2]])
    rnn.unpack_sequence(rnn.pack_sequence([w[0], x[1, :2]]))
    rnn.unpad_sequence(w, i.cpu() + 1, True); functional.jacobian(torch.sin, x[0])
    functional.vjp(torch.exp, x, y); functional.hessian(torch.norm, x[0])
    F.ctc_loss(w.log_softmax(1), i[:1] + 1, [3], [1]); F.multi_margin_loss(w, i)
    F.poisson_nll_loss(w, y); F.cosine_embedding_loss(w, y, i.sign())
    F.margin_ranking_loss(w, x, y.sign()); F.fold(w.t(), (2, 4), 2)
    F.triplet_margin_with_distance_loss(w, x, y, distance_function=F.cosine_similarity)
    F.grid_sample(w[None, None], y.view(1, 2, 3, 2)); F.affine_grid(w.view(2, 2, 3), [2, 1, 2, 2])
    F.local_response_norm(w[None], 2); F.lp_pool1d(w, 2, 2); F.embedding(i, w, max_norm=1)
    F.batch_norm(w, x[0], y[0].abs(), training=True); x.fill_diagonal_(n); torch.hann_window(5)
    w.to(torch.float64); w.cpu(); x.to(i); w.type(torch.DoubleTensor); x.type(); x.new([n])
    x.new(y); x.new_tensor(y); torch.Tensor([n]); torch.Tensor(x); torch.as_tensor(w)
    torch.asarray(x, copy=True); torch.tensor([[n, 1]], requires_grad=True); x.cpu().pin_memory()
    x.resize_as_(i); x.set_(); reversed(w); x.set_(y, 1, (2,)); x.resize_(99).zero_()
    torch.equal(x, y); torch.allclose(x, y, 9); x[1].unsqueeze_(0)
    list(w)
    x.tolist()
"""
LARGE = """
    x * n + y; w.sum(0); w.softmax(1); F.gelu(w); F.leaky_relu(w, n); F.softplus(w, n); F.mish(w)
    F.smooth_l1_loss(w, y, beta=n); F.mse_loss(w, y); F.binary_cross_entropy_with_logits(w, y)
    w ** n; F.dropout(w); F.layer_norm(w, w.shape[1:], eps=n); w.lerp(y, n); w[x > 0]; w[i]
    w.var(1); w.logit(n); w.t() @ y; x.sort(); w.cumsum(0)
    F.cross_entropy(w, x.argmax(1), label_smoothing=n); w.norm(3)
"""


def _check(expression, shape, device):
    names = {"torch": trepl, "nn": nn, "F": nn.functional, "rnn": rnn}
    names["functional"] = trepl.autograd.functional
    compute = eval(f"lambda x, y, w, g, i, n: {expression}", names)

    def operands(seed):
        trepl.manual_seed(seed)
        x, y, w, grad = (trepl.randn(9, *shape)[seed].clone() for _ in range(4))
        w.requires_grad_().grad = grad
        generator = trepl.Generator(device).manual_seed(seed + 99)
        return x, y, w, generator, trepl.randint(3, (3,)), (seed // 2 + 1) / 9

    def run(*arguments):
        result = compute(*arguments)
        if getattr(result, "requires_grad", False):
            result.backward(result.detach())
        return result, trepl.get_rng_state(), arguments[3].get_state(), trepl.rand(1)

    with trepl.device(device):
        for seed in range(6):
            replays.assert_as_defined(run, lambda seed=seed: operands(seed))


on_each_device = pytest.mark.parametrize(
    "device", ["cpu", pytest.param("cuda", marks=pytest.mark.exhaustive)]
)


@on_each_device
@pytest.mark.parametrize("expression", replays.expressions(SMALL))
def test_small(expression, device):
    _check(expression, (3, 4), device)


@pytest.mark.exhaustive
@pytest.mark.parametrize("expression", replays.expressions(LARGE))
def test_large(expression):
    _check(expression, (300, 256), "cpu")
