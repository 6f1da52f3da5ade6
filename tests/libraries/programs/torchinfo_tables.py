"""torchinfo: `summary`'s table, character for character."""

import torch
from torch import nn
from torchinfo import ColumnSettings, summary

COLUMNS = [each.value for each in ColumnSettings]


class Tagger(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(20, 8)
        self.lstm = nn.LSTM(8, 4, num_layers=2, batch_first=True, bidirectional=True)
        self.shared = nn.Linear(8, 8)
        self.heads = nn.ModuleDict({"used": nn.Linear(8, 3), "unused": nn.PReLU()})
        self.scales = nn.ParameterList([nn.Parameter(torch.ones(8))])

    def forward(self, tokens, temperature=1.0):
        states, _ = self.lstm(self.embedding(tokens))
        states = self.shared(self.shared(states)) * self.scales[0]
        return {"logits": self.heads["used"](states) / temperature}


def table(model, **options):
    statistics = summary(model, col_names=COLUMNS, row_settings=["var_names", "depth"], **options)
    return str(statistics), statistics.total_mult_adds, statistics.total_input


def small_convnet():
    model = nn.Sequential(
        nn.Sequential(nn.Conv2d(3, 8, 3, bias=False), nn.BatchNorm2d(8), nn.ReLU(inplace=True)),
        nn.Conv2d(8, 8, (3, 1), groups=4).requires_grad_(False),
        nn.MaxPool2d(2),
        nn.Flatten(),
        nn.LazyLinear(10),
    )
    tables = [table(model, input_size=(2, 3, 16, 16), verbose=level) for level in (0, 2)]
    return tables, str(summary(model, verbose=0)), model.training


def small_recurrent_and_shared_layers():
    tokens = torch.randint(20, (2, 5))
    return (
        table(Tagger(), input_data=tokens, temperature=2.0, verbose=0),
        table(Tagger(), input_size=(2, 5), dtypes=[torch.long], mode="train", verbose=2),
    )


def small_transformer():
    model = nn.Transformer(8, 2, 1, 1, 16, batch_first=True)
    return table(model, input_size=[(2, 5, 8), (2, 3, 8)], depth=4, verbose=0)


def full_timm_models():
    import timm

    names = ("resnet18", "vit_tiny_patch16_224", "efficientnet_b0")
    return [
        table(timm.create_model(name), input_size=(1, 3, 224, 224), verbose=0) for name in names
    ]
