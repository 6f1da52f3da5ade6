"""Tables of expressions that run on both libraries."""

from pathlib import Path


def lines(name):
    text = Path(__file__).with_name(name).read_text(encoding="utf-8")
    return [line for line in text.splitlines() if line and not line.startswith("#")]


def namespace(torch, leaves):
    """What an expression may use. The tensors that want a gradient are added to `leaves`."""

    def leaf(values):
        leaves.append(values.requires_grad_())
        return values

    def wide():
        corners = torch.tensor([-3, 3, 0, 0.5, -0.5, 6, 90, -90])
        return leaf(torch.cat([torch.randn(12) * 3, corners])).clone()

    return {
        **{name: getattr(torch.nn, name) for name in dir(torch.nn) if name[0].isupper()},
        "torch": torch,
        "nn": torch.nn,
        "F": torch.nn.functional,
        "init": torch.nn.init,
        "rnn": torch.nn.utils.rnn,
        "x": lambda *size: leaf(torch.randn(size)),
        "p": lambda *size: leaf(torch.rand(size)),
        "wide": wide,
        "ids": lambda count, *size: torch.randint(count, size),
        "signs": lambda *size: torch.randint(2, size) * 2.0 - 1,
        "causal_mask": lambda size: torch.ones(size, size).triu(1).bool(),
        "padding_mask": lambda lengths, size: torch.arange(size) >= torch.tensor(lengths)[:, None],
        "packed": lambda steps, lengths: torch.nn.utils.rnn.pack_padded_sequence(
            steps, lengths, enforce_sorted=False
        ),
        "call": lambda *args, **kwargs: (args, kwargs),
    }


def backward(torch, output):
    """From every tensor in a nest of tuples, with a different weight for each element."""
    if isinstance(output, tuple | list):
        for each in output:
            backward(torch, each)
    elif getattr(output, "requires_grad", False):
        weights = (torch.arange(output.numel()) * 5 % 7 / 4 - 0.625).view(output.shape)
        output.backward(weights.to(output), retain_graph=True)
