"""Every input loads or is refused: no crash, no hang and no runaway allocation."""

import gzip
import io
import pickle
import random
import struct
import tracemalloc
import zipfile

import numpy as np
import pytest
import torch
from trepl.serialization import FileFormatError

import trepl
from tests.formats.values import DATA, checkpoint, loaded, repacked, saved
from trepl.core.errors import DeviceError

pytestmark = pytest.mark.filterwarnings("ignore")

SAMPLES = {
    path.name: path.read_bytes()
    for path in [*DATA.glob("saved.*"), *DATA.glob("noted*"), *DATA.glob("t7/*.t7")]
    if path.name not in ("saved.pickle", "nil.t7")
}
SAMPLES["stream.pt"] = saved(torch, checkpoint(torch), _use_new_zipfile_serialization=False)
SAMPLES["rich.pt"] = saved(trepl, checkpoint(trepl))
EXTREMES = [struct.pack("<q", each) for each in (-1, 0, 2**31 - 1, 2**40, 2**62, -(2**63))]


@pytest.fixture(autouse=True)
def little_memory():
    for content in SAMPLES.values():  # For the imports.
        loaded(trepl, content)
    tracemalloc.start()
    yield
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 32 << 20


def with_pickle(program):
    content = b"\x80\x02" + program + b"."
    return repacked(SAMPLES["saved.pt"], lambda name, data: content if name == "data.pkl" else data)


def mutated(content, chance):
    data = bytearray(content)
    for _ in range(chance.choice([1, 1, 2, 5])):
        start, other = chance.randrange(len(data)), chance.randrange(len(data))
        word = chance.choice(EXTREMES)[: chance.choice([4, 8])]
        patch, length = chance.choice(
            [
                (chance.randbytes(1), 1),
                (data[other : other + 1], 1),
                (word, len(word)),
                (data[other : other + chance.randrange(24)], chance.randrange(4)),
                (b"9" * chance.randrange(24), 0),
            ]
        )
        data[start : start + length] = patch
    return bytes(data) or content


def touch_every_tensor(root):
    pending, seen = [root], set()
    while pending:
        value = pending.pop()
        if id(value) not in seen:
            seen.add(id(value))
            if isinstance(value, trepl.Tensor) and value.numel():
                value.detach()[(-1,) * value.ndim].item()
            value = value.fields if isinstance(value, trepl.serialization.Record) else value
            pending += value.values() if isinstance(value, dict) else []
            pending += value if isinstance(value, list | tuple) else []


@pytest.mark.parametrize("rounds", [60, pytest.param(1000, marks=pytest.mark.exhaustive)])
@pytest.mark.parametrize("name", sorted(SAMPLES))
def test_a_mutated_file_loads_or_is_refused(name, rounds):
    chance, refused = random.Random(f"{name} {rounds}"), 0

    def inside(member, data):  # Past the checksum, to the parser.
        return mutated(data, chance) if member.endswith((".pkl", ".npy")) else data

    for turn in range(rounds):
        content = SAMPLES[name]
        deep = content.startswith(b"PK") and turn % 3
        try:
            content = repacked(content, inside) if deep else mutated(content, chance)
            touch_every_tensor(loaded(trepl, content, map_location="cpu"))
        except (FileFormatError, DeviceError):
            refused += 1
    assert refused


@pytest.mark.parametrize("name", sorted(SAMPLES))
def test_a_cut_off_file_is_named_with_its_cause(tmp_path, name):
    content, path = SAMPLES[name], tmp_path / name
    for length in {*range(1, len(content), len(content) // 12), len(content) - 2}:
        path.write_bytes(content[:length])
        with pytest.raises(FileFormatError, match=f"^load: .*cut.off.*: the file is .*{name}$"):
            trepl.load(path)


def _other_zip():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("notes.txt", "hello")
    return file.getvalue()


FOREIGN = {
    "empty": b"",
    "Git LFS pointer": b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n",
    "web page": b"\n<!DOCTYPE html><title>404</title>",
    "gzip": gzip.compress(SAMPLES["saved.pt"]),
    "starts with b'name,age": b"name,age\nAda,36\n",
    "starts with b'1": b"1\n2\n3\n4\n5\n",
    r"starts with b'\\x00": bytes(4096),
    "other zip": _other_zip(),
    "plain or cut-off pickle": pickle.dumps({"a": 1}),
}


@pytest.mark.parametrize("cause", FOREIGN)
def test_a_foreign_file_is_named_with_its_cause(tmp_path, cause):
    (tmp_path / "a.pt").write_bytes(FOREIGN[cause])
    with pytest.raises(FileFormatError, match=rf"^load: .*{cause}.*a\.pt$"):
        trepl.load(tmp_path / "a.pt")


@pytest.fixture(scope="module")
def torchscript():
    """Made before memory is watched, since PyTorch imports much for it."""
    file = io.BytesIO()
    torch.jit.save(torch.jit.trace(torch.nn.ReLU(), torch.ones(1)), file)
    return file.getvalue()


def test_torchscript_is_named(torchscript):
    with pytest.raises(FileFormatError, match="TorchScript"):
        loaded(trepl, torchscript)


def _huge_npy():
    file = io.BytesIO()
    header = {"descr": "<f4", "fortran_order": False, "shape": (2**28,)}
    np.lib.format.write_array_header_1_0(file, header)
    return file.getvalue()


def _lying_index():
    packed = repacked(
        SAMPLES["saved.npz"], lambda *_: _huge_npy(), compression=zipfile.ZIP_DEFLATED
    )
    at = packed.index(b"PK\1\2") + 24
    return packed[:at] + struct.pack("<I", 2**31) + packed[at + 4 :]


GIB = struct.pack("<i", 2**30)
CLAIMS = {
    "npy": _huge_npy(),
    "npy header": b"\x93NUMPY\2\0" + GIB,
    "npz index": _lying_index(),
    "safetensors header": GIB + b"\0\0\0\0{}",
    "t7 string": b"\2\0\0\0" + GIB,
    "t7 table": b"\3\0\0\0\1\0\0\0" + GIB,
    "t7 storage": SAMPLES["saved.t7"].replace(b"Storage\6\0\0\0", b"Storage" + GIB),
    "t7 ascii storage": SAMPLES["ascii_table.t7"].replace(b"Storage\n6", b"Storage\n999999999"),
    "zip storage": repacked(
        SAMPLES["saved.pt"], lambda _, data: data.replace(b"K\6t", b"J" + GIB + b"t")
    ),
    "stream storage": SAMPLES["stream.pt"].replace(b"K\x18Nt", b"J" + GIB + b"Nt"),
    "outside its storage": repacked(
        SAMPLES["saved.pt"], lambda _, data: data.replace(b"QK\0", b"QK\1")
    ),
    "pickled string": with_pickle(b"X" + GIB),
    "bytearray of a size": with_pickle(b"c__builtin__\nbytearray\nJ" + GIB + b"\x85R"),
    "tensor of a size": with_pickle(b"ctorch\nFloatTensor\nJ" + GIB + b"\x85R"),
    "key nested deeply": with_pickle(b"})" + b"\x85" * 5000 + b"Ns"),
    "key that doubles": with_pickle(b"})" + b"q\0h\0\x86" * 60 + b"Ns"),
    "copies of copies": with_pickle(
        b"ctorch\nSize\nq\0](" + b"K\1" * 4000 + b"e\x85q\1" + b"h\0h\1R" * 4000
    ),
    "state of a dtype": with_pickle(b"ctorch\nfloat32\n}X\x08\0\0\0itemsizeK\1sb"),
    "dotted name": with_pickle(b"ctorch\nTensor.__new__\n"),
}


@pytest.mark.parametrize("claim", CLAIMS)
def test_a_false_claim_is_refused_before_it_costs_anything(tmp_path, claim):
    (tmp_path / "a").write_bytes(CLAIMS[claim])
    with pytest.raises(FileFormatError):
        trepl.load(tmp_path / "a")


def test_a_huge_memo_index_allocates_nothing():
    assert loaded(trepl, with_pickle(b"K\7r" + GIB)) == 7


@pytest.mark.parametrize("name", ["saved.pt", "saved.npz"])
def test_an_index_that_has_lost_its_entries_is_not_an_empty_archive(name):
    content = bytearray(SAMPLES[name])
    content[-10:-6] = bytes(4)  # The index's size.
    with pytest.raises(FileFormatError, match="its index has 0 of its"):
        loaded(trepl, bytes(content))
