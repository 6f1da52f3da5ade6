import argparse
import os
import pickle
import zipfile

import numpy as np
import pytest
import torch
from trepl.serialization import FileFormatError, get_safe_globals, safe_globals

import trepl
from tests.formats.values import assert_same_tree, checkpoint, loaded, repacked, saved
from tests.oracle import assert_same


def assert_layout_kept(value):
    state = value["state"]
    assert state._metadata == {"": {"version": 1}}
    assert (state["turned"].stride(), state["wide"].stride()) == ((1, 6), (6, 0))
    state["base"][2, 0] = -1
    assert state["row"][0] == state["turned"][0, 2] == state["wide"][2, 1] == -1
    assert type(value["parameter"]).__name__ == "Parameter"
    assert [each.requires_grad for each in value["edges"]] == [False, False, True]


@pytest.mark.parametrize(
    "options", [{}, {"_use_new_zipfile_serialization": False}, {"pickle_protocol": 5}], ids=str
)
@pytest.mark.parametrize("weights_only", [None, False])
def test_we_read_pytorchs(options, weights_only):
    ours = loaded(trepl, saved(torch, checkpoint(torch), **options), weights_only=weights_only)
    assert_same_tree(ours, checkpoint(torch))
    assert_layout_kept(ours)


@pytest.mark.parametrize("mmap", [False, True])
def test_pytorch_reads_ours(tmp_path, mmap):
    trepl.save(checkpoint(trepl), tmp_path / "é a.pt")
    theirs = torch.load(tmp_path / "é a.pt", weights_only=True, mmap=mmap)
    assert_same_tree(checkpoint(trepl), theirs)
    assert_layout_kept(theirs)
    assert not mmap or all(each.data_ptr() % 64 == 0 for each in theirs["dtypes"].values())


@pytest.mark.parametrize(("writer", "reader"), [(trepl, torch), (torch, trepl), (trepl, trepl)])
def test_what_describes_tensors_travels_too(writer, reader):
    def contents(module):
        kinds = [module.FloatTensor, module.cuda.LongTensor, module.Tensor, module.strided]
        return [module.Size([2, 3]), module.bfloat16, module.device("cuda", 1), *kinds]

    noted, parameter = writer.ones(2), writer.nn.Parameter(writer.ones(2), requires_grad=False)
    noted.note = parameter.note = "kept"
    value = contents(writer), noted, parameter
    described, noted, parameter = loaded(reader, saved(writer, value))
    assert described == contents(reader)
    assert type(described[0]) is reader.Size
    assert (noted.note, parameter.note, parameter.requires_grad) == ("kept", "kept", False)


def test_pytorchs_version_is_a_string():
    assert loaded(trepl, saved(torch, torch.__version__)) == str(torch.__version__)


def test_our_public_functions_and_results_travel_with_trust():
    value = trepl.ones(2, 1).max(0), trepl.relu, trepl.nn.functional.gelu
    (values, _), *functions = loaded(trepl, saved(trepl, value), weights_only=False)
    assert (values.tolist(), functions) == ([1], list(value[1:]))


@pytest.mark.filterwarnings("ignore:TypedStorage")
def test_a_bare_storage_travels():
    content = saved(trepl, trepl.ones(3).untyped_storage())
    assert loaded(torch, content).nbytes() == loaded(trepl, content).nbytes() == 12


def test_one_storage_as_two_dtypes_is_refused():
    values = trepl.ones(2)
    with pytest.raises(trepl.TensorTypeError, match=r"save: .*two dtypes"):
        saved(trepl, [values, values.view(trepl.int32)])


def test_real_tensors_among_ours_are_saved():
    content = saved(trepl, [torch.ones(2, requires_grad=True), trepl.ones(1)])
    assert_same(loaded(trepl, content), [torch.ones(2), torch.ones(1)])


def _network(module):
    nn = module.nn
    module.manual_seed(0)
    return nn.Sequential(
        nn.Conv2d(1, 2, 3), nn.BatchNorm2d(2), nn.ReLU(), nn.Flatten(), nn.Linear(8, 3)
    )


def _step(module, model, optimizer):
    optimizer.zero_grad()
    model(module.arange(32.0).view(2, 1, 4, 4).sin())[:, 0].square().sum().backward()
    optimizer.step()


@pytest.mark.parametrize(("writer", "reader"), [(trepl, torch), (torch, trepl)])
def test_training_resumes_in_the_other_library(writer, reader):
    models = {module: _network(module) for module in (writer, reader)}
    optimizers = {each: each.optim.Adam(models[each][2:].parameters(), 0.1) for each in models}
    _step(writer, models[writer], optimizers[writer])
    state = loaded(
        reader, saved(writer, [each[writer].state_dict() for each in (models, optimizers)])
    )
    models[reader].load_state_dict(state[0])
    optimizers[reader].load_state_dict(state[1])
    for module in models:
        _step(module, models[module], optimizers[module])
    assert_same(*[list(models[module].state_dict().values()) for module in (trepl, torch)])


@pytest.mark.parametrize(("writer", "reader"), [(trepl, torch), (torch, trepl), (trepl, trepl)])
def test_a_whole_module_needs_trust_and_then_runs(writer, reader):
    def output(module, model):
        return model(module.arange(32.0).view(2, 1, 4, 4).sin()).tolist()

    model = _network(writer).eval()
    content = saved(writer, model)
    with pytest.raises(
        FileFormatError, match=r"refuses 'torch\.nn\..*Sequential.*weights_only=False"
    ):
        loaded(trepl, content)
    again = loaded(reader, content, weights_only=False)
    assert type(again) is reader.nn.Sequential
    np.testing.assert_allclose(output(reader, again), output(writer, model), atol=1e-5)
    assert again.state_dict().keys() == model.state_dict().keys()


class MakesAFolder:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (self.path,)


@pytest.mark.parametrize("zipped", [True, False])
def test_no_code_runs_unless_asked(tmp_path, zipped):
    mark = tmp_path / "ran"
    content = saved(torch, MakesAFolder(str(mark)), _use_new_zipfile_serialization=zipped)
    with pytest.raises(pickle.UnpicklingError, match="weights_only refuses"):
        loaded(trepl, content)
    with pytest.raises(ValueError, match="needs weights_only=False"):
        loaded(trepl, content, pickle_module=pickle)
    assert not mark.exists()
    loaded(trepl, content, weights_only=False)
    assert mark.exists()


def test_safe_globals_hold_within_their_block():
    options = argparse.Namespace(rate=np.float64(0.5))
    content = saved(torch, [options, torch.nn.Linear(2, 1)])
    scalar = np.float64(0).__reduce__()[0]
    trusted = [argparse.Namespace, scalar, np.dtype, np.dtypes.Float64DType, trepl.nn.Linear]
    with safe_globals(trusted):
        again, layer = loaded(trepl, content)
    assert again == options
    assert layer(trepl.ones(2)).shape == (1,)
    assert get_safe_globals() == []
    with pytest.raises(FileFormatError, match=r"argparse\.Namespace"):
        loaded(trepl, content)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (lambda: torch.ones(2, dtype=torch.complex64), "ComplexFloatStorage, which trepl lacks"),
        (lambda: torch.ones(2).to_sparse(), "sparse"),
        (lambda: torch.ones(2)._neg_view(), "lazily negated"),
        (lambda: torch.empty(2, dtype=torch.bits8), "bits8, which trepl lacks"),
    ],
)
def test_tensors_that_we_lack_are_named(value, cause):
    with pytest.raises(FileFormatError, match=cause):
        loaded(trepl, saved(torch, value()))


def test_a_checkpoint_that_was_zipped_again_loads():
    content = saved(torch, torch.zeros(1000))
    packed = repacked(content, lambda name, data: data, compression=zipfile.ZIP_DEFLATED)
    assert_same(loaded(trepl, packed), torch.zeros(1000))


def test_archives_past_4_gib_use_zip64(tmp_path, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 100)
    trepl.save([trepl.ones(99), trepl.zeros(99)], tmp_path / "a.pt")
    theirs = torch.load(tmp_path / "a.pt", mmap=True)
    assert [(each.sum(), each.data_ptr() % 64) for each in theirs] == [(99, 0), (0, 0)]
    assert_same(trepl.load(tmp_path / "a.pt"), theirs)


def test_two_saves_to_one_file_do_not_load_as_the_second():
    with pytest.raises(FileFormatError, match="holds only one"):
        loaded(trepl, saved(trepl, 1) + saved(trepl, 2))


def test_a_big_endian_checkpoint_loads():
    changes = {"byteorder": b"big", "data/0": np.array([1, 2], ">f4").tobytes()}
    assert loaded(trepl, repacked(saved(torch, torch.ones(2)), changes.get)).tolist() == [1, 2]


def test_a_checkpoint_without_checksums_loads():
    torch.serialization.set_crc32_options(False)
    try:
        content = saved(torch, torch.ones(3))
    finally:
        torch.serialization.set_crc32_options(True)
    assert_same(loaded(trepl, content), torch.ones(3))


def test_a_flipped_bit_in_the_weights_is_noticed():
    content = saved(trepl, trepl.full((64,), 7, dtype=trepl.uint8))
    with pytest.raises(FileFormatError, match=r"damaged.*CRC"):
        loaded(trepl, content.replace(b"\7" * 64, b"\7" * 63 + b"\6"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("map_location", "devices"),
    [
        (None, "cpu cuda:1"),
        ("cpu", "cpu cpu"),
        ("cuda", "cuda:0 cuda:0"),
        (trepl.device("cuda:1"), "cuda:1 cuda:1"),
        ({"cuda:1": "cuda:0"}, "cpu cuda:0"),
        (lambda storage, location: storage, "cpu cpu"),
        (lambda storage, location: storage.cuda(1), "cuda:1 cuda:1"),
        (lambda storage, location: None, "cpu cuda:1"),
    ],
)
def test_map_location(map_location, devices):
    on_gpu = trepl.tensor([1.0, 2.0], device="cuda:1")
    content = saved(trepl, [trepl.ones(1), on_gpu, on_gpu[1:]])
    first, second, view = loaded(trepl, content, map_location=map_location)
    assert f"{first.device} {second.device}" == devices
    assert (second.tolist(), view.data_ptr()) == ([1, 2], second.data_ptr() + 4)
    assert loaded(torch, content, map_location="cpu")[2].tolist() == [2]


@pytest.mark.slow
def test_the_older_stream_loads_on_a_gpu():
    content = saved(torch, torch.arange(3.0), _use_new_zipfile_serialization=False)
    result = loaded(trepl, content, map_location="cuda")
    assert result.is_cuda and result.tolist() == [0, 1, 2]


def test_a_device_that_we_lack_points_to_map_location():
    content = repacked(saved(torch, torch.ones(1)), lambda name, data: data.replace(b"cpu", b"mps"))
    with pytest.raises(RuntimeError, match=r"load: .*'mps'.*map_location='cpu'"):
        loaded(trepl, content)
    assert loaded(trepl, content, map_location="cpu").tolist() == [1]


def test_an_error_of_map_locations_own_is_not_the_files():
    with pytest.raises(ZeroDivisionError):
        loaded(trepl, saved(trepl, trepl.ones(1)), map_location=lambda *_: 1 / 0)


def test_pytorchs_safe_globals_know_our_layers():
    """Those that PyTorch keeps in other files than we do go by their short path."""
    names = [name for name in dir(trepl.nn) if isinstance(getattr(torch.nn, name, None), type)]
    content = saved(trepl, [getattr(trepl.nn, name) for name in names])
    theirs = [getattr(torch.nn, name) for name in names]
    assert loaded(torch, content, weights_only=False) == theirs
    model = _network(trepl)
    kinds = [getattr(torch.nn, type(each).__name__) for each in model.modules()]
    with torch.serialization.safe_globals(kinds):
        assert type(loaded(torch, saved(trepl, model))) is torch.nn.Sequential
