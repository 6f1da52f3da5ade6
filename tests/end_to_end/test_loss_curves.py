"""Whole models train as they do in PyTorch, from the same weights."""

import pytest
import torch

import trepl
from tests.oracle import assert_same, to_trepl

CLASSES = 5


def mlp(lib, width):
    nn = lib.nn
    model = nn.Sequential(
        nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width), nn.Tanh(),
        nn.Linear(width, CLASSES),
    )  # fmt: skip
    return model, lambda params: lib.optim.SGD(params, 0.1, momentum=0.9, weight_decay=1e-3)


def convnet(lib, width):
    nn = lib.nn
    model = nn.Sequential(
        nn.Conv2d(2, width // 2, 3, padding=1, bias=False), nn.BatchNorm2d(width // 2), nn.ReLU(),
        nn.MaxPool2d(2), nn.Conv2d(width // 2, width, 3, bias=False), nn.BatchNorm2d(width),
        nn.SiLU(), nn.Flatten(), nn.Linear(4 * width, CLASSES),
    )  # fmt: skip
    return model, lambda params: lib.optim.SGD(params, 0.03, momentum=0.9, nesterov=True)


def lstm(lib, width):
    class Tagger(lib.nn.Module):
        def __init__(self):
            super().__init__()
            self.embedding = lib.nn.Embedding(CLASSES, width)
            self.lstm = lib.nn.LSTM(width, width, num_layers=2, batch_first=True)
            self.head = lib.nn.Linear(width, CLASSES)

        def forward(self, tokens):
            return self.head(self.lstm(self.embedding(tokens))[0]).transpose(1, 2)

    return Tagger(), lambda params: lib.optim.Adam(params, 0.03)


def transformer(lib, width):
    nn = lib.nn

    class Decoder(nn.Module):
        def __init__(self):
            super().__init__()
            self.tokens, self.places = nn.Embedding(CLASSES, width), nn.Embedding(16, width)
            layer = nn.TransformerEncoderLayer(width, 2, 2 * width, 0.0, "gelu", batch_first=True)
            self.layers = nn.TransformerEncoder(layer, 2, enable_nested_tensor=False)
            self.head = nn.Linear(width, CLASSES)

        def forward(self, tokens):
            length, device = tokens.size(1), tokens.device
            x = self.tokens(tokens) + self.places(lib.arange(length, device=device))
            mask = nn.Transformer.generate_square_subsequent_mask(length, device)
            return self.head(self.layers(x, mask)).transpose(1, 2)

    return Decoder(), lambda params: lib.optim.AdamW(params, 0.01, eps=1e-6)


def examples(build, count, width):
    """Inputs, and targets that follow from them."""
    if build in (lstm, transformer):
        tokens = torch.randint(CLASSES, (count, max(width // 2, 4)))
        return tokens, torch.cat([tokens[:, :1], tokens[:, :-1]], 1)
    inputs = torch.randn(count, width) if build is mlp else torch.randn(count, 2, 8, 8)
    return inputs, inputs.flatten(1)[:, :CLASSES].argmax(1)


def trained(lib, model, make_optimizer, tensors, batch_size, epochs):
    """Each step's loss, and the trained model's results."""
    lib.manual_seed(1)
    loader = lib.utils.data.DataLoader(lib.utils.data.TensorDataset(*tensors), batch_size, True)
    optimizer = make_optimizer(model.parameters())
    scheduler = lib.optim.lr_scheduler.CosineAnnealingLR(optimizer, 2 * epochs)
    losses = []
    for _ in range(epochs):
        for inputs, targets in loader:
            optimizer.zero_grad()
            loss = lib.nn.functional.cross_entropy(model(inputs), targets)
            loss.backward()
            lib.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            losses.append(loss.item())
        scheduler.step()
    with lib.no_grad():
        return losses, lib.nn.functional.cross_entropy(model.eval()(tensors[0]), tensors[1]).item()


@pytest.mark.parametrize("build", [mlp, convnet, lstm, transformer])
@pytest.mark.parametrize(
    ("device", "width", "batch_size", "epochs"),
    [("cpu", 32, 32, 15), pytest.param("cuda", 8, 8, 4, marks=pytest.mark.slow)],
)
def test_the_loss_follows_pytorchs(build, device, width, batch_size, epochs):
    torch.manual_seed(0)
    tensors = examples(build, (4 if device == "cpu" else 2) * batch_size, width)
    (theirs, their_optimizer), (ours, our_optimizer) = build(torch, width), build(trepl, width)
    ours.to(device).load_state_dict(to_trepl(dict(theirs.state_dict()), "cpu"))
    assert_same(list(ours.state_dict().values()), list(theirs.state_dict().values()), exact=True)
    expected, last = trained(torch, theirs, their_optimizer, tensors, batch_size, epochs)
    losses, own = trained(trepl, ours, our_optimizer, to_trepl(tensors, device), batch_size, epochs)
    assert expected[-1] < (0.5 if device == "cpu" else 1) * expected[0]
    assert [*losses, own] == pytest.approx([*expected, last], rel=1e-3, abs=1e-5)
