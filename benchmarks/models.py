"""The models of the benchmark, as ordinary PyTorch programs. Each comes with one batch."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from benchmarks.workloads import Config, Step


def tiny_mlp(config: Config) -> tuple[Any, Any, Any]:
    nn, batch = config.torch.nn, config.scaled(8)
    model = nn.Sequential(nn.Linear(16, 32), nn.ReLU(), nn.Linear(32, 10))
    return model, config.floats(batch, 16), config.indices(10, batch)


def tiny_gru(config: Config) -> tuple[Any, Any, Any]:
    nn, batch = config.torch.nn, config.scaled(4)

    class Classifier(nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.gru, self.head = nn.GRU(8, 16, batch_first=True), nn.Linear(16, 10)

        def forward(self, x: Any) -> Any:
            return self.head(self.gru(x)[0][:, -1])

    return Classifier(), config.floats(batch, 12, 8), config.indices(10, batch)


def tiny_transformer(config: Config) -> tuple[Any, Any, Any]:
    return _transformer(config, config.scaled(2), layers=2, width=16, length=8, vocabulary=32)


def mlp(config: Config) -> tuple[Any, Any, Any]:
    nn, batch = config.torch.nn, config.scaled(128)
    model = nn.Sequential(
        nn.Linear(784, 512), nn.ReLU(), nn.Linear(512, 256), nn.ReLU(), nn.Linear(256, 10)
    )
    return model, config.floats(batch, 784), config.indices(10, batch)


def convnet(config: Config) -> tuple[Any, Any, Any]:
    nn, batch = config.torch.nn, config.scaled(64)
    layers = []
    for in_channels, out_channels in ((3, 32), (32, 64), (64, 64)):
        layers += nn.Conv2d(in_channels, out_channels, 3, padding=1), nn.BatchNorm2d(out_channels)
        layers += nn.ReLU(), nn.MaxPool2d(2)
    model = nn.Sequential(*layers, nn.Flatten(), nn.Linear(64 * 4 * 4, 10))
    return model, config.floats(batch, 3, 32, 32), config.indices(10, batch)


def transformer(config: Config) -> tuple[Any, Any, Any]:
    return _transformer(config, config.scaled(16), layers=4, width=128, length=128, vocabulary=256)


def _transformer(
    config: Config, batch: int, layers: int, width: int, length: int, vocabulary: int
) -> tuple[Any, Any, Any]:
    nn, heads = config.torch.nn, 4

    class Block(nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.qkv = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
            self.project = nn.Linear(width, width)
            self.mlp = nn.Sequential(
                nn.LayerNorm(width),
                nn.Linear(width, 4 * width),
                nn.GELU(),
                nn.Linear(4 * width, width),
            )

        def forward(self, x: Any) -> Any:
            parts = self.qkv(x).split(width, 2)
            q, k, v = (part.view(batch, length, heads, -1).transpose(1, 2) for part in parts)
            attended = nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True)
            x = x + self.project(attended.transpose(1, 2).reshape(x.shape))
            return x + self.mlp(x)

    model = nn.Sequential(
        nn.Embedding(vocabulary, width),
        *(Block() for _ in range(layers)),
        nn.LayerNorm(width),
        nn.Linear(width, vocabulary),
        nn.Flatten(0, 1),
    )
    return (
        model,
        config.indices(vocabulary, batch, length),
        config.indices(vocabulary, batch * length),
    )


def distilgpt2_token(config: Config) -> Step:
    """One token after a context of 64, whose keys and values are cached."""
    from huggingface_hub import hf_hub_download
    from safetensors.numpy import load_file

    torch, F = config.torch, config.torch.nn.functional
    stored = load_file(hf_hub_download("distilbert/distilgpt2", "model.safetensors"))
    weights = {key.removeprefix("transformer."): config.tensor(stored[key]) for key in stored}
    layers, heads, width = 6, 12, 768

    def norm(name: str, x: Any) -> Any:
        return F.layer_norm(x, (width,), weights[f"{name}.weight"], weights[f"{name}.bias"])

    def linear(name: str, x: Any) -> Any:
        return torch.addmm(weights[f"{name}.bias"], x, weights[f"{name}.weight"])

    def forward(tokens: Any, start: int, past: list[Any]) -> tuple[Any, list[Any]]:
        x = weights["wte.weight"][tokens] + weights["wpe.weight"][start : start + len(tokens)]
        present = []
        for layer in range(layers):
            name = f"h.{layer}"
            parts = linear(f"{name}.attn.c_attn", norm(f"{name}.ln_1", x)).split(width, 1)
            q, k, v = (part.view(len(x), heads, -1).transpose(0, 1) for part in parts)
            if past:
                k, v = torch.cat([past[layer][0], k], 1), torch.cat([past[layer][1], v], 1)
            present.append((k, v))
            attended = F.scaled_dot_product_attention(q, k, v, is_causal=not past)
            x = x + linear(f"{name}.attn.c_proj", attended.transpose(0, 1).reshape(x.shape))
            hidden = linear(f"{name}.mlp.c_fc", norm(f"{name}.ln_2", x))
            x = x + linear(f"{name}.mlp.c_proj", F.gelu(hidden, approximate="tanh"))
        return F.linear(norm("ln_f", x[-1:]), weights["wte.weight"]), present

    context, token = config.indices(50257, 64), config.indices(50257, 1)
    past = forward(context, 0, [])[1]

    def step() -> Any:
        logits = forward(token, len(context), past)[0]
        logits.argmax().item()
        return logits

    return step
