"""A training step on real PyTorch under `%nan`, over the same step without it."""

import statistics
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from itertools import pairwise
from time import perf_counter
from typing import Any

import torch
from torch import nn
from torch.nn import functional as F

from trepl import debug

Loss = Callable[[], Any]


def _classifier(model: nn.Module, *shape: int) -> tuple[nn.Module, Loss]:
    inputs, labels = torch.randn(shape), torch.randint(10, shape[:1])
    return model, lambda: F.cross_entropy(model(inputs), labels)


def _mlp(*widths: int, batch: int) -> tuple[nn.Module, Loss]:
    pairs = pairwise(widths)
    layers = [layer for pair in pairs for layer in (nn.Linear(*pair), nn.ReLU())]
    return _classifier(nn.Sequential(*layers[:-1]), batch, widths[0])


def _convnet() -> tuple[nn.Module, Loss]:
    layers: list[nn.Module] = []
    for before, after in ((3, 32), (32, 64), (64, 128)):
        layers += [nn.Conv2d(before, after, 3, padding=1), nn.BatchNorm2d(after)]
        layers += [nn.ReLU(inplace=True), nn.MaxPool2d(2)]
    return _classifier(nn.Sequential(*layers, nn.Flatten(), nn.Linear(2048, 10)), 64, 3, 32, 32)


def _gpt2(attention: str) -> tuple[nn.Module, Loss]:
    """distilgpt2's sizes, with random weights."""
    from transformers import GPT2Config, GPT2LMHeadModel

    model = GPT2LMHeadModel(GPT2Config(n_layer=6, attn_implementation=attention))
    model.loss_type = "ForCausalLM"
    tokens = torch.randint(50257, (2, 128))
    return model, lambda: model(tokens, labels=tokens).loss


class _MaskedAttention(nn.Module):
    """Written out, so that the check meets the mask's -inf."""

    def __init__(self) -> None:
        super().__init__()
        self.project, self.mask = nn.Linear(256, 768), torch.full((128, 128), -torch.inf).triu(1)

    def forward(self, x: Any) -> Any:
        query, key, value = self.project(x).unflatten(-1, (12, 64)).transpose(1, 2).chunk(3, 1)
        weights = ((query @ key.mT + self.mask) / 8).softmax(-1)
        return (weights @ value).transpose(1, 2).flatten(2)


def _masked_attention() -> tuple[nn.Module, Loss]:
    model, inputs = (
        nn.Sequential(*(_MaskedAttention() for _ in range(4))),
        torch.randn(16, 128, 256),
    )
    return model, lambda: model(inputs).square().mean()


MODELS: dict[str, Callable[[], tuple[nn.Module, Loss]]] = {
    "distilgpt2, 2x128 tokens": lambda: _gpt2("sdpa"),
    "convnet, 64x3x32x32": _convnet,
    "attention with a mask of -inf": _masked_attention,
    "MLP 784-1024-1024-10, batch 256": lambda: _mlp(784, 1024, 1024, 10, batch=256),
    "tiny MLP 16-32-10, batch 8": lambda: _mlp(16, 32, 10, batch=8),
}


def time_steps(only: list[str], rounds: int) -> Iterator[tuple[str, float, float]]:
    """Each model's name, and the median seconds of a step with AdamW without the check and with."""
    for name, build in MODELS.items():
        if any(word in name for word in only):
            model, loss = build()
            optimiser = torch.optim.AdamW(model.parameters())
            seconds: dict[bool, list[float]] = {False: [], True: []}
            for checked in (False, True) * (rounds + 1):
                with debug.nan() if checked else nullcontext():
                    start = perf_counter()
                    optimiser.zero_grad()
                    loss().backward()
                    optimiser.step()
                    seconds[checked].append(perf_counter() - start)
            plain, watched = (statistics.median(each[1:]) for each in seconds.values())
            yield name, plain, watched
