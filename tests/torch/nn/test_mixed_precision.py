"""16-bit inputs beside float32 masks and parameters: nothing overflows on the way."""

import pytest

import trepl
from tests.oracle import agree


def test_attention_with_a_float32_mask():
    def program(torch, device):
        query = (torch.arange(24.0).view(1, 2, 3, 4) * 20).half()
        attend = torch.nn.functional.scaled_dot_product_attention
        return attend(query, query, query, torch.zeros(3, 3))

    agree(program, "cpu")


@pytest.mark.parametrize("layer", ["BatchNorm1d", "LayerNorm"])
def test_a_float32_bias_sums_its_gradient_in_float32(layer):
    norm = getattr(trepl.nn, layer)(2)
    output = norm(trepl.arange(16.0).view(8, 2).half())
    output.backward(trepl.full_like(output, 2**14))
    assert norm.bias.grad.tolist() == [2**17, 2**17]
