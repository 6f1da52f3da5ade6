"""An epoch of a DataLoader with two workers, as an ordinary PyTorch program."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from benchmarks.workloads import Setting, Step


def _epoch(setting: Setting, dataset: Any, batch_size: int) -> Step:
    torch = setting.torch
    # The benchmark's processes are spawned, and would pass that on. A script's workers fork.
    loader = torch.utils.data.DataLoader(
        dataset, batch_size, num_workers=2, multiprocessing_context="fork"
    )
    return lambda: torch.cat([batch.view(len(batch), -1)[:, -1].clone() for batch, _ in loader])


def python_transform(setting: Setting) -> Step:
    """Each sample is a text, of which plain Python hashes the words."""
    torch = setting.torch
    letters = setting.random.choice(list("abcdefghij "), (setting.scaled(2048), 4000))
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

    return _epoch(setting, Texts(), 32)


def images(setting: Setting) -> Step:
    """Each sample is a large tensor that takes little work, so moving the batches counts most."""
    torch = setting.torch
    pictures = setting.tensor(setting.random.integers(256, size=(16, 3, 224, 224), dtype="uint8"))

    class Images(torch.utils.data.Dataset):
        def __len__(self) -> int:
            return setting.scaled(1024)

        def __getitem__(self, index: int) -> Any:
            return pictures[index % len(pictures)].float().div_(255), index

    return _epoch(setting, Images(), 32)
