"""trepl's diagnostics reach into a library's model."""

import pytest

from tests.libraries.environment import run_trepl

pytestmark = pytest.mark.slow

SESSION = """\
from transformers import LlamaConfig, LlamaForCausalLM
sizes = dict(vocab_size=64, hidden_size=32, intermediate_size=48, num_hidden_layers=3)
model = LlamaForCausalLM(LlamaConfig(num_attention_heads=4, **sizes))
ids, layers = torch.arange(14).view(2, 7), model.model.layers
%nan on
model(ids, labels=ids, attention_mask=(ids > 1).long()).loss.backward()
model.generate(ids, max_new_tokens=2, do_sample=True, top_k=5, top_p=0.9).shape
layers[2].input_layernorm.variance_epsilon = -1
model(ids)
layers[1].mlp.down_proj.weight.data[3, 5] = torch.nan
model(ids)
layers[0].self_attn.o_proj = nn.Linear(50, 32)
model(ids)
"""


def test_errors_name_the_layer_and_a_sound_model_passes(tmp_path):
    lines = run_trepl(cwd=tmp_path, input=SESSION).stdout.splitlines()
    assert [line for line in lines if line.startswith("In module ")] == [
        "In module model.layers.2.input_layernorm (LlamaRMSNorm) of LlamaForCausalLM",
        "In module model.layers.1.mlp.down_proj (Linear) of LlamaForCausalLM",
        "In module model.layers.0.self_attn.o_proj (Linear) of LlamaForCausalLM",
    ]
    made, read, sizes = (line for line in lines if line.partition(":")[0].endswith("Error"))
    assert made.startswith("NonFiniteError: rsqrt: made a NaN from finite inputs")
    assert "read a NaN in the layer's weight: at element [3, 5]" in read
    assert sizes.startswith("SizeError: linear") and "size 2x7x32" in sizes and "32x50" in sizes
