"""The notebook's GPT, with the real weights, against GPT-2 written apart in PyTorch."""

import builtins

import pytest
import torch
import torch.nn.functional as F
from safetensors.torch import load_file

from tests import notebooks
from tests.oracle import to_torch

pytestmark = pytest.mark.slow

TEXT = "In 1905, Zürich's patent clerk wrote four papers; each of them changed physics."


def _import(name, *others):
    return builtins.__import__(name.replace("torch", "trepl"), *others)


@pytest.fixture(scope="module")
def session():
    """The notebook's variables, once it has made its model and can encode a text."""
    notebooks.require_downloads("distilgpt2")
    variables = {"__builtins__": vars(builtins) | {"__import__": _import}, "__name__": "notebook"}
    notebook = notebooks.saved("distilgpt2")
    for piece in ("torch.load", "class GPT", "load_state_dict", "def encode"):
        source = notebooks.cell_with(notebook, piece).source
        exec(source.replace("torch.cuda.is_available()", "False"), variables)
    return variables


@pytest.fixture(scope="module")
def expected(session):
    weights = load_file(session["hf_hub_download"](session["MODEL"], "model.safetensors"))

    def pair(name):
        return weights[f"transformer.{name}.weight"], weights[f"transformer.{name}.bias"]

    def dense(x, name):
        weight, bias = pair(name)
        return torch.addmm(bias, x, weight)

    tokens, embedding = to_torch(session["encode"](TEXT)), weights["transformer.wte.weight"]
    count = len(tokens)
    x = embedding[tokens] + weights["transformer.wpe.weight"][:count]
    future = torch.ones(count, count).triu(1).bool()
    for block in (f"h.{number}" for number in range(6)):
        joined = dense(F.layer_norm(x, [768], *pair(f"{block}.ln_1")), f"{block}.attn.c_attn")
        q, k, v = (each.view(count, 12, 64) for each in joined.split(768, 1))
        scores = (torch.einsum("ihd,jhd->hij", q, k) / 8).masked_fill(future, -torch.inf)
        mixed = torch.einsum("hij,jhd->ihd", scores.softmax(2), v)
        x = x + dense(mixed.reshape(count, 768), f"{block}.attn.c_proj")
        hidden = dense(F.layer_norm(x, [768], *pair(f"{block}.ln_2")), f"{block}.mlp.c_fc")
        x = x + dense(F.gelu(hidden, approximate="tanh"), f"{block}.mlp.c_proj")
    return F.layer_norm(x, [768], *pair("ln_f")) @ embedding.T


def test_logits_are_pytorchs_whole_and_through_the_cache(session, expected):
    tokens = session["encode"](TEXT)
    for lengths in ([len(tokens)], [len(tokens) - 5, 3, 1, 1]):
        cache = {}
        parts = [to_torch(session["model"](part, cache)) for part in tokens.split(lengths)]
        torch.testing.assert_close(torch.cat(parts), expected, rtol=0, atol=1e-3)
