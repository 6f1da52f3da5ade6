"""What the notebook gets from transformers on trepl, against GPT-2 written apart in PyTorch."""

import pytest
import torch
import torch.nn.functional as F
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from tokenizers import Tokenizer

from tests import notebooks

pytestmark = pytest.mark.slow

MODEL = "distilbert/distilgpt2"
PROMPT = "The best way to learn a new language is to"


def logits_of(tokens):
    weights = load_file(hf_hub_download(MODEL, "model.safetensors"))

    def pair(name):
        return weights[f"transformer.{name}.weight"], weights[f"transformer.{name}.bias"]

    def dense(x, name):
        weight, bias = pair(name)
        return torch.addmm(bias, x, weight)

    count, embedding = len(tokens), weights["transformer.wte.weight"]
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


def test_the_chances_and_the_greedy_text_are_pytorchs(tmp_path_factory):
    notebook = notebooks.executed("distilgpt2", tmp_path_factory)
    table, text = (
        notebooks.text_of(notebooks.cell_with(notebook, source)).strip()
        for source in ("def encode", "def generate")
    )
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokens, start = tokenizer.encode(text.strip("'")).ids, len(tokenizer.encode(PROMPT).ids)
    logits = logits_of(torch.tensor(tokens))[start - 1 : -1]
    assert len(logits) == 12 and logits.argmax(1).tolist() == tokens[start:]

    chances, likeliest = logits[0].softmax(0).topk(5)
    percentages, words = zip(*(line.split("%") for line in table.splitlines()), strict=True)
    assert "".join(words).split() == tokenizer.decode(likeliest.tolist()).split()
    assert [float(each) / 100 for each in percentages] == pytest.approx(chances.tolist(), abs=1e-4)
