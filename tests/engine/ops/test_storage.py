"""Storages on files, and their slices: how safetensors loads."""

import numpy as np
import pytest
import torch as pytorch

import trepl as torch

VALUES = np.arange(8, dtype=np.float32)


@pytest.mark.parametrize("shared", [False, True])
def test_writes_reach_the_file_only_if_it_is_shared(shared, tmp_path):
    outcomes = []
    for module in (torch, pytorch):
        path = tmp_path / module.__name__
        path.write_bytes(VALUES.tobytes())
        storage = module.UntypedStorage.from_file(str(path), shared, 24)
        module.asarray(storage[8:16], dtype=module.float32).mul_(-1)
        whole = module.asarray(storage, dtype=module.float32)
        outcomes.append((whole.tolist(), storage[3], storage[-1], path.read_bytes()))
    assert outcomes[0] == outcomes[1]
    assert (outcomes[0][-1] != VALUES.tobytes()) == shared


def test_a_shared_file_is_created(tmp_path):
    storage = torch.UntypedStorage.from_file(tmp_path / "new", shared=True, nbytes=3)
    torch.asarray(storage, dtype=torch.uint8).fill_(7)
    assert (tmp_path / "new").read_bytes() == b"\7\7\7"


def test_elements_at_an_odd_place_in_a_file_are_aligned_in_memory(tmp_path):
    (tmp_path / "odd").write_bytes(b"x" + VALUES.tobytes())
    storage = torch.UntypedStorage.from_file(tmp_path / "odd", nbytes=33)
    values = torch.asarray(storage[1:], dtype=torch.uint8).view(torch.float32)
    assert values.tolist() == VALUES.tolist() and values.data_ptr() % 4 == 0


def test_bad_arguments(tmp_path):
    (tmp_path / "short").write_bytes(b"abcd")
    with pytest.raises(ValueError, match="from_file: the file has 4 bytes: nbytes is 5"):
        torch.UntypedStorage.from_file(tmp_path / "short", nbytes=5)
    with pytest.raises(FileNotFoundError):
        torch.UntypedStorage.from_file(tmp_path / "missing", nbytes=5)
    with pytest.raises(TypeError, match="a slice without a step"):
        torch.ones(4).untyped_storage()[::2]
