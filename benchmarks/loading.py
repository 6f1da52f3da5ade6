"""An epoch of a DataLoader with two workers, as an ordinary PyTorch program."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from benchmarks.workloads import Config, Step


def _epoch(config: Config, dataset: Any, batch_size: int) -> Step:
    torch = config.torch
    # The benchmark's processes are spawned, and would pass that on. A script's workers fork.
    loader = torch.utils.data.DataLoader(
        dataset, batch_size, num_workers=2, multiprocessing_context="fork"
    )
    return lambda: torch.cat([batch.view(len(batch), -1)[:, -1].clone() for batch, _ in loader])


def python_transform(config: Config) -> Step:
    """Each sample is a text, of which plain Python hashes the words."""
    torch = config.torch
    letters = config.random.choice(list("abcdefghij "), (config.scaled(2048), 4000))
    texts = ["".join(row) for row in letters]

    class Texts(torch.utils.data.Dataset):
        def __len__(self) -> int:
            return len(texts)

        def __getitem__(self, index: int) -> Any:
            counts = [0.0] * 128
            for word in texts[index].split():
                code = 0
                for letter in word:
                    code = (code * 31 + ord(letter)) % 1009
                counts[code % len(counts)] += 1
            return torch.tensor(counts), index

    return _epoch(config, Texts(), 32)


def images(config: Config) -> Step:
    """Each sample is a large tensor that takes little work, so moving the batches counts most."""
    torch = config.torch
    pixels = config.tensor(config.random.integers(256, size=(16, 3, 224, 224), dtype="uint8"))

    class Images(torch.utils.data.Dataset):
        def __len__(self) -> int:
            return config.scaled(1024)

        def __getitem__(self, index: int) -> Any:
            return pixels[index % len(pixels)].float().div_(255), index

    return _epoch(config, Images(), 32)
