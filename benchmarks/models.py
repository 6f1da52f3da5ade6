"""The models of the benchmark, as ordinary PyTorch programs. Each comes with one batch."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from benchmarks.workloads import Setting, Step


def mlp(setting: Setting) -> tuple[Any, Any, Any]:
    nn, batch = setting.torch.nn, setting.scaled(128)
    model = nn.Sequential(
        nn.Linear(784, 512), nn.ReLU(), nn.Linear(512, 256), nn.ReLU(), nn.Linear(256, 10)
    )
    return model, setting.floats(batch, 784), setting.indices(10, batch)


def convnet(setting: Setting) -> tuple[Any, Any, Any]:
    nn, batch = setting.torch.nn, setting.scaled(64)
    layers = []
    for taken, given in ((3, 32), (32, 64), (64, 64)):
        layers += nn.Conv2d(taken, given, 3, padding=1), nn.BatchNorm2d(given)
        layers += nn.ReLU(), nn.MaxPool2d(2)
    model = nn.Sequential(*layers, nn.Flatten(), nn.Linear(64 * 4 * 4, 10))
    return model, setting.floats(batch, 3, 32, 32), setting.indices(10, batch)


def transformer(setting: Setting) -> tuple[Any, Any, Any]:
    nn, batch = setting.torch.nn, setting.scaled(16)
    width, heads, length, words = 128, 4, 128, 256

    class Block(nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.mix = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
            self.project = nn.Linear(width, width)
            self.think = nn.Sequential(
                nn.LayerNorm(width),
                nn.Linear(width, 4 * width),
                nn.GELU(),
                nn.Linear(4 * width, width),
            )

        def forward(self, x: Any) -> Any:
            parts = self.mix(x).split(width, 2)
            q, k, v = (part.view(batch, length, heads, -1).transpose(1, 2) for part in parts)
            seen = nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True)
            x = x + self.project(seen.transpose(1, 2).reshape(x.shape))
            return x + self.think(x)

    model = nn.Sequential(
        nn.Embedding(words, width),
        *(Block() for _ in range(4)),
        nn.LayerNorm(width),
        nn.Linear(width, words),
        nn.Flatten(0, 1),
    )
    return model, setting.indices(words, batch, length), setting.indices(words, batch * length)


def distilgpt2_token(setting: Setting) -> Step:
    """One token after a context of 64, whose keys and values are cached."""
    from huggingface_hub import hf_hub_download
    from safetensors.numpy import load_file

    torch, F = setting.torch, setting.torch.nn.functional
    stored = load_file(hf_hub_download("distilbert/distilgpt2", "model.safetensors"))
    weights = {key.removeprefix("transformer."): setting.tensor(stored[key]) for key in stored}
    layers, heads, width = 6, 12, 768

    def norm(name: str, x: Any) -> Any:
        return F.layer_norm(x, (width,), weights[f"{name}.weight"], weights[f"{name}.bias"])

    def affine(name: str, x: Any) -> Any:
        return torch.addmm(weights[f"{name}.bias"], x, weights[f"{name}.weight"])

    def forward(tokens: Any, start: int, past: list[Any]) -> tuple[Any, list[Any]]:
        x = weights["wte.weight"][tokens] + weights["wpe.weight"][start : start + len(tokens)]
        present = []
        for layer in range(layers):
            name = f"h.{layer}"
            parts = affine(f"{name}.attn.c_attn", norm(f"{name}.ln_1", x)).split(width, 1)
            q, k, v = (part.view(len(x), heads, -1).transpose(0, 1) for part in parts)
            if past:
                k, v = torch.cat([past[layer][0], k], 1), torch.cat([past[layer][1], v], 1)
            present.append((k, v))
            seen = F.scaled_dot_product_attention(q, k, v, is_causal=not past)
            x = x + affine(f"{name}.attn.c_proj", seen.transpose(0, 1).reshape(x.shape))
            hidden = affine(f"{name}.mlp.c_fc", norm(f"{name}.ln_2", x))
            x = x + affine(f"{name}.mlp.c_proj", F.gelu(hidden, approximate="tanh"))
        return F.linear(norm("ln_f", x[-1:]), weights["wte.weight"]), present

    context, token = setting.indices(50257, 64), setting.indices(50257, 1)
    past = forward(context, 0, [])[1]

    def step() -> Any:
        logits = forward(token, len(context), past)[0]
        logits.argmax().item()
        return logits

    return step
