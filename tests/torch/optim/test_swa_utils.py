import pytest
import torch

import trepl
from tests.oracle import agree


@pytest.mark.parametrize("use_buffers", [False, True])
@pytest.mark.parametrize(
    "rule", ["", "avg_fn=get_ema_avg_fn(0.7)", "multi_avg_fn=get_ema_multi_avg_fn(0.7)"]
)
def test_averages_are_pytorchs(rule, use_buffers, device):
    def program(library, place):
        library.manual_seed(0)
        tools, layers = library.optim.swa_utils, library.nn
        model = layers.Sequential(layers.Linear(2, 3), layers.BatchNorm1d(3)).to(place)
        options = eval(f"dict({rule})", dict(vars(tools)))
        average = tools.AveragedModel(model, use_buffers=use_buffers, **options).eval()
        batches = library.rand(4, 5, 2).to(place)
        for batch in batches:
            model(batch)
            model[0].weight.data += batch[:3]
            average.update_parameters(model)
        before = [(name, each.clone()) for name, each in average.state_dict().items()]
        tools.update_bn(zip(batches, range(4), strict=True), average)
        return before, average(batches[0]), average.training, average.module[1].momentum

    agree(program, device)


def test_another_model_is_refused():
    average = trepl.optim.swa_utils.AveragedModel(trepl.nn.Linear(2, 2))
    with pytest.raises(trepl.SizeError, match="expected the model that was copied"):
        average.update_parameters(trepl.nn.Linear(2, 1))


@pytest.mark.parametrize("options", [(0, "cos"), (4, "cos"), (3, "linear")])
def test_the_rates_are_pytorchs(options):
    def rates(library):
        optimizer = library.optim.SGD([library.ones(1, requires_grad=True)], lr=1)
        scheduler = library.optim.swa_utils.SWALR(optimizer, 0.05, *options)
        for _ in range(7):
            yield optimizer.param_groups[0]["lr"]
            optimizer.step()
            scheduler.step()

    assert list(rates(trepl)) == pytest.approx(list(rates(torch)))
