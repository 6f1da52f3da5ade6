import pytest

import trepl
from trepl.gpu.emulator.module import Kernel

SUMS = """
x.new_zeros(5, 3).index_add(0, k, x)
x.new_zeros(3, 5).t().index_put_((k,), x, accumulate=True)
x.new_zeros(5, 2, 3).index_put((k, k % 2), x, accumulate=True)
x.new_ones(5, 3).scatter_reduce(0, k[:, None].expand_as(x), 1 + x / 9, "prod")
k.bincount(x[:, 0])
trepl.autograd.grad((table := x[:5].clone().requires_grad_())[k], table, x)[0]
"""


@pytest.mark.emulator
@pytest.mark.parametrize("source", SUMS.strip().splitlines())
def test_on_request_no_sum_depends_on_the_order_of_a_gpus_threads(source, monkeypatch):
    trepl.manual_seed(0)
    names = {"x": trepl.randn(600, 3).cuda(), "k": trepl.randint(5, (600,)).cuda(), "trepl": trepl}
    launch = Kernel.launch

    def result(reverse):
        def launch_in_order(kernel, grid, block, parameters, options, *args, **kwargs):
            options = type(options).from_buffer_copy(options)
            options.reverse = reverse
            launch(kernel, grid, block, parameters, options, *args, **kwargs)

        monkeypatch.setattr(Kernel, "launch", launch_in_order)
        return eval(source, names)

    usual = result(False)
    assert not usual.equal(result(True))
    trepl.use_deterministic_algorithms(True)
    try:
        assert result(False).equal(result(True))
        trepl.testing.assert_close(result(True), usual, rtol=1e-4, atol=1e-4)
    finally:
        trepl.use_deterministic_algorithms(False)
