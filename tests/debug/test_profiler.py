import threading
import time

import pytest

import trepl as torch
from trepl import debug
from trepl.core.activity import activity
from trepl.debug.primitive_calls import PARAMETERS
from trepl.engine.observers import active_observers
from trepl.engine.tensor import backends


def rows(profile):
    return {row.name: row for row in (*profile.operations, *profile.transfers)}


def test_operations_have_the_users_names_and_their_work():
    x, weight = torch.ones(4, 8), torch.ones(8, 2, requires_grad=True)
    with debug.profile(quiet=True) as profile:
        for _ in range(2):
            x + x[0]
        (x @ weight).softmax(1).sum().backward()
        x.size(0)
    found = rows(profile)
    assert (found["add"].calls, found["add"].bytes) == (2, 2 * 4 * (32 + 8 + 32))
    assert found["matmul"].flops == found["matmul backward"].flops == 2 * 4 * 8 * 2
    assert found["softmax"].calls == found["softmax backward"].calls == 1
    assert not {"exp", "exp_", "size", "backward"} & found.keys()
    times = [row.seconds for row in profile.operations]
    assert times == sorted(times, reverse=True) and 0 < sum(times) < profile.seconds


@pytest.mark.slow
def test_compiling_and_transfers_are_no_part_of_an_operations_time(monkeypatch):
    gpu = type(backends.backend_for("cuda"))
    upload, map = gpu.upload, gpu.map

    def slow_upload(*arguments):
        time.sleep(0.1)
        upload(*arguments)

    def compiling_map(*arguments):
        time.sleep(0.1)
        activity.compile_seconds += 0.1
        map(*arguments)

    monkeypatch.setattr(gpu, "upload", slow_upload)
    monkeypatch.setattr(gpu, "map", compiling_map)
    with debug.profile(quiet=True) as profile:
        torch.ones(6).cuda() * 2
    transfer = rows(profile)["transfer to"]
    assert transfer.seconds >= 0.1 and transfer.bytes == 24 and profile.compile_seconds > 0.09
    assert sum(row.seconds for row in rows(profile).values()) <= profile.seconds - 0.09


@pytest.mark.slow
def test_a_users_kernel_has_its_loads_and_stores_and_is_trapped():
    source = """__global__ void ratio(float* out, float* a, float* b) {
        out[threadIdx.x] = a[threadIdx.x] / b[threadIdx.x];
    }"""
    kernel = torch.cuda.compile(source).ratio
    out, ones, zeros = (torch.tensor([value] * 8).cuda() for value in (torch.nan, 1.0, 0.0))
    with debug.nan(), debug.profile(quiet=True) as profile:
        kernel[1, 5](out, ones, ones)
    [row] = profile.operations
    assert (row.name, row.calls, row.loads, row.stores, row.bytes) == ("ratio", 1, 10, 5, 60)
    assert repr(profile).splitlines()[2].split()[-2:] == ["10", "5"]
    with debug.nan(), pytest.raises(debug.NonFiniteError, match=r"^ratio: made an infinity"):
        kernel[1, 5](out, ones, zeros)


def test_the_table_is_printed_and_other_threads_are_left_out(capsys):
    with debug.profile() as profile:
        thread = threading.Thread(target=torch.zeros, args=(2,))
        thread.start()
        thread.join()
        torch.ones(2)
    assert list(rows(profile)) == ["ones"]
    assert capsys.readouterr().out == f"{profile}\n"


@pytest.mark.slow
def test_a_mode_covers_a_gpu_opened_later_and_leaves_no_trace(monkeypatch):
    monkeypatch.delitem(backends.opened_gpus, 1, raising=False)
    with pytest.raises(KeyError), debug.verify(), debug.profile(quiet=True) as profile:
        torch.ones(2).to("cuda:1")
        raise KeyError
    assert rows(profile)["transfer to"].device == "cuda:1"
    assert not active_observers and not backends.gpu_open_hooks
    for backend in (backends.CPU, *backends.opened_gpus.values()):
        assert not vars(backend).keys() & PARAMETERS.keys()


@pytest.mark.parametrize("width", [44, 60, 80])
def test_the_table_fits_a_narrow_terminal(width):
    x = torch.ones(1, 2, 3, requires_grad=True)
    with torch.debug.profile(quiet=True) as found:
        torch.nn.functional.scaled_dot_product_attention(x, x, x).sum().backward()
    table = found.table(width)
    assert max(map(len, table.splitlines())) <= width
    assert "GFLOP/s" in table
