"""einops: its functions and its layers."""

import einops
import numpy as np
import torch
from einops.layers.torch import EinMix, Rearrange, Reduce
from torch import nn


def small_rearrange_and_repeat():
    x = torch.randn(2, 4, 6, 6, requires_grad=True)
    results = [
        einops.rearrange(x, "b c (h p) (w q) -> b (h w) (p q c)", p=2, q=3),
        einops.rearrange(x, "b ... w -> w 1 (...) b"),
        einops.rearrange([x[0], x[1] * 2], "n c h w -> c h (n w)"),
        einops.repeat(x, "b c h w -> b c (h 2) w k", k=3),
    ]
    sum((each * torch.randn(each.shape)).sum() for each in results).backward()
    integers = einops.repeat(torch.arange(3), "n -> 2 n")
    as_array = einops.asnumpy(x)
    return results, x.grad, integers, as_array, einops.parse_shape(x, "b _ h w")


def small_reduce():
    x = torch.rand(2, 4, 6, requires_grad=True)
    pattern = "b (c 2) (h k) -> c h"
    results = [einops.reduce(x, pattern, how, k=3) for how in ("min", "max", "sum", "mean", "prod")]
    results.append(einops.reduce(x, pattern, torch.logsumexp, k=3))
    sum(results).sum().backward()
    truths = [einops.reduce(x > 0.2, "b c h -> b h", how) for how in ("any", "all")]
    return results, x.grad, truths, einops.reduce(x.bfloat16(), "b c h -> b 1 1", "mean")


def small_pack_and_einsum():
    token, patches = torch.randn(2, 5), torch.randn(2, 3, 4, 5, requires_grad=True)
    packed, shapes = einops.pack([token, patches], "b * d")
    scores = einops.einsum(packed, packed, "batch query dim, batch key dim -> batch query key")
    scores.softmax(-1).square().sum().backward()
    trace = einops.einsum(scores, "... i i -> ...")
    return packed, shapes, einops.unpack(packed, shapes, "b * d"), scores, trace, patches.grad


def small_layers():
    model = nn.Sequential(
        nn.Conv2d(3, 4, 3),
        Reduce("b c (h 2) (w 2) -> b c h w", "max"),
        Rearrange("b c h w -> b (h w) c"),
        EinMix("b t c -> b t d", weight_shape="c d", bias_shape="d", c=4, d=6),
    )
    x = torch.randn(2, 3, 8, 8)
    model(x).square().mean().backward()
    torch.save(model, "model.pt")
    loaded = torch.load("model.pt", weights_only=False)
    gradients = [each.grad for each in model.parameters()]
    return repr(model), loaded(x), torch.jit.script(model)(x), gradients


def small_errors_and_arrays():
    try:
        einops.rearrange(torch.ones(2, 3), "a (b 2) -> a b 2")
    except einops.EinopsError as error:
        return str(error), einops.rearrange(np.arange(6), "(a b) -> b a", a=2)
