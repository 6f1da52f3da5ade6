"""A DataLoader's worker processes: what they keep apart, what they send, and how they end."""

import collections
import gc
import itertools
import multiprocessing
import os
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
import torch
from trepl.utils.data import DataLoader, Dataset, IterableDataset, TensorDataset, random_split

import trepl
from tests.oracle import assert_same, to_torch
from trepl.core.process import shared_memory

LARGE = 20_000  # Elements: enough for a segment.


class Made(Dataset):
    def __init__(self, count, make):
        self.count, self.make = count, make

    def __len__(self):
        return self.count

    def __getitem__(self, index):
        return self.make(index)


def worker_processes():
    return [each for each in multiprocessing.active_children() if "DataLoader" in each.name]


def segments():
    return sum("memfd:trepl" in each.path for each in psutil.Process().memory_maps(grouped=False))


@pytest.fixture(autouse=True)
def nothing_is_left_behind():
    gc.collect()
    before = segments()
    yield
    gc.collect()
    assert (worker_processes(), segments()) == ([], before)


def test_a_transform_in_place_leaves_the_data_set_as_it_was(device):
    pixels = trepl.full((4, 2), 255.0, device=device)
    loader = DataLoader(Made(4, lambda index: pixels[index].div_(255)), 2, num_workers=2)
    for _ in range(3):
        batches = trepl.cat(list(loader))
        assert (batches.tolist(), batches.device) == ([[1, 1]] * 4, pixels.device)
    assert pixels.min() == 255


def test_seeding_in_a_worker_leaves_the_programs_draws_alone():
    np.random.seed(7)
    list(DataLoader(range(4), num_workers=1, worker_init_fn=np.random.seed))
    assert np.random.rand() == np.random.RandomState(7).rand()


def test_each_worker_opens_a_file_of_its_own(tmp_path):
    (tmp_path / "records").write_bytes(bytes(range(40)))
    opened = []

    def record(index):
        if not opened:
            opened.append((tmp_path / "records").open("rb", buffering=0))
        opened[0].seek(index)
        time.sleep(0.002)
        return opened[0].read(1)[0]

    train, _ = random_split(Made(40, record), [30, 10])
    assert trepl.cat(list(DataLoader(train, 5, num_workers=2))).tolist() == train.indices


def test_real_pytorchs_random_numbers_differ_between_workers_and_epochs():
    loader = DataLoader(Made(4, lambda _: trepl.as_tensor(torch.rand(1))), num_workers=2)
    assert len({batch.item() for _ in range(2) for batch in loader}) == 8


def test_a_tensor_in_shared_memory_stays_shared():
    visits = trepl.zeros(4).share_memory_()
    list(DataLoader(Made(4, lambda index: visits[index].add_(1)), num_workers=2))
    assert visits.tolist() == [1, 1, 1, 1]


@pytest.mark.parametrize("size", [0, 3, LARGE])
def test_a_batch_arrives_as_it_was_sent(size, device):
    base = trepl.arange(4.0 * size, device=device).view(4, size)
    sent = [base, base.t(), (base + 1)[1], base[:, ::2], base[0].expand(3, size), base.sum()]
    sent += [base.bfloat16(), base > 2, trepl.nn.Parameter(base), *[base + n for n in range(20)]]
    (got, array, text), *_ = DataLoader(
        [0], None, num_workers=1, collate_fn=lambda _: (sent, np.arange(size), "é" * 9 * size)
    )
    assert_same(got, to_torch(sent), exact=True)
    kinds = [[(type(x), x.device, x.requires_grad) for x in each] for each in (got, sent)]
    assert kinds[0] == kinds[1] and got[1].stride() == sent[1].stride()
    assert got[2].untyped_storage().nbytes() == sent[2].nbytes
    assert (array.tolist(), array.flags.writeable) == (list(range(size)), True)
    assert text == "é" * 9 * size


@pytest.mark.parametrize("size", [3, LARGE])
@pytest.mark.parametrize(
    "parts", [lambda x: (x, x[0]), lambda x: (x[0], x), lambda x: (x[:, :-1], x[:, 1:])]
)
def test_views_of_a_batch_still_share_its_memory(size, parts, device):
    def collate(_):
        return parts(trepl.zeros(2, size, device=device))

    [got], expected = DataLoader([0], num_workers=1, collate_fn=collate), collate(0)
    for first, _ in (got, expected):
        first.add_(1)
    assert got[1].any() and got[1].equal(expected[1])


@pytest.mark.parametrize("size", [2, LARGE])
def test_a_data_set_may_reuse_its_buffer(size):
    buffer = trepl.zeros(size)
    batches = list(DataLoader(Made(6, buffer.fill_), None, num_workers=1))
    assert [each.mean().item() for each in batches] == list(range(6))


def test_a_large_batch_is_in_shared_memory_and_its_labels_do_not_keep_it():
    before = segments()
    rows = TensorDataset(trepl.ones(2, LARGE), trepl.arange(2))
    [(images, labels)] = DataLoader(rows, 2, num_workers=1)
    assert images.is_shared() and images.mul_(2).sum() == 4 * LARGE
    del images
    assert (segments(), labels.tolist()) == (before, [0, 1])


def test_hoarding_batches_takes_few_descriptors():
    before = psutil.Process().num_fds()
    rows = Made(400, lambda index: trepl.full((LARGE,), index))
    batches = list(DataLoader(rows, None, num_workers=2))
    assert [each[-1].item() for each in batches] == list(range(400))
    assert psutil.Process().num_fds() - before < 300


def test_long_requests_and_deep_prefetching_do_not_fill_the_pipes():
    orders = [list(range(start, start + 5000)) for start in range(60)]
    options = {"num_workers": 1, "prefetch_factor": 60, "collate_fn": list}
    assert list(DataLoader(range(6000), batch_sampler=orders, **options)) == orders


@pytest.mark.parametrize(("in_order", "first"), [(True, 0), (False, 1)])
def test_a_later_batch_that_is_ready_first(in_order, first):
    go_on = multiprocessing.Event()

    def sample(index):
        assert index or go_on.wait(60)
        if index == 3 and in_order:
            go_on.set()
        return index

    batches = iter(DataLoader(Made(6, sample), None, num_workers=2, in_order=in_order))
    assert next(batches) == first
    go_on.set()
    rest = list(batches)
    assert (rest if in_order else sorted(rest)) == [each for each in range(6) if each != first]


def test_an_error_comes_at_its_batch_and_its_traceback_keeps_no_worker():
    batches = iter(DataLoader(Made(100, lambda index: 1 / (index - 1)), None, num_workers=2))
    assert next(batches) == -1
    with pytest.raises(ZeroDivisionError) as caught:
        next(batches)
    [note] = caught.value.__notes__
    assert note.startswith("This happened in DataLoader worker 1:\nTraceback")
    assert "in __getitem__" in note and "1 / (index - 1)" in note
    assert next(batches) == 1 and len(worker_processes()) == 2
    del batches
    assert not worker_processes()


def raise_local_error(_):
    class Local(Exception):
        pass

    raise Local("odd")


@pytest.mark.parametrize(
    ("make", "kind", "message"),
    [
        (lambda _: trepl.ones(2) + trepl.ones(3), trepl.SizeError, "add: inconsistent"),
        (raise_local_error, RuntimeError, "Local: odd"),
        (lambda _: (each for each in ()), TypeError, "cannot pickle 'generator'"),
        (lambda _: trepl.ones(1, requires_grad=True) * 2, RuntimeError, "no gradient can flow"),
        (lambda _: os._exit(3), RuntimeError, r"worker 0 \(pid \d+\) exited with code 3"),
        (lambda _: sys.exit(), RuntimeError, r"worker 0 \(pid \d+\) exited with code 0"),
        (lambda _: signal.raise_signal(9), RuntimeError, r"worker 0 .* killed by signal SIGKILL"),
    ],
)
def test_what_goes_wrong_in_a_worker_is_an_error(make, kind, message):
    with pytest.raises(kind, match=message):
        list(DataLoader(Made(1, make), None, num_workers=2))


def test_a_worker_dies_while_another_is_awaited():
    rows = Made(2, lambda index: os._exit(7) if index else time.sleep(300))
    batches = iter(DataLoader(rows, None, num_workers=2))
    for _ in range(2):
        with pytest.raises(RuntimeError, match=r"worker 1 .* exited with code 7"):
            next(batches)
        assert not worker_processes()


def test_a_timeout_and_a_failing_start():
    release = multiprocessing.Event()
    stuck = DataLoader([1], num_workers=1, timeout=0.01, collate_fn=lambda _: release.wait())
    batches = iter(stuck)
    with pytest.raises(RuntimeError, match="DataLoader: worker 0 timed out"):
        next(batches)
    release.set()
    with pytest.raises(TypeError, match="sleep"):
        list(DataLoader([1], num_workers=1, worker_init_fn=lambda _: time.sleep()))


def test_a_full_dev_shm_is_named_where_it_is_used(monkeypatch):
    monkeypatch.delattr(os, "memfd_create")
    loader = DataLoader([trepl.ones(LARGE)], num_workers=1)
    assert next(iter(loader)).sum() == LARGE
    monkeypatch.setattr(shared_memory, "_anonymous_file", lambda: os.open("/dev/full", os.O_RDWR))
    message = r"out of shared memory: 78.1 KiB needed \(No space.*/dev/shm.*--shm-size"
    with pytest.raises(trepl.OutOfMemoryError, match=message):
        list(loader)


def test_workers_end_with_the_epoch_or_with_the_loader():
    batches = iter(DataLoader(range(5), num_workers=2))
    assert len(list(batches)) == 5 and not worker_processes()
    loader = DataLoader(Made(50, lambda _: os.getpid()), num_workers=2, persistent_workers=True)
    assert len({next(iter(loader)).item() for _ in range(3)}) == 1
    assert len(worker_processes()) == 2
    del loader
    assert not worker_processes()


@pytest.fixture(params=[True, False], ids=["interrupting", "restarting"])
def ctrl_c(request):
    """Some libraries make system calls restart after SIGINT, and a forked worker inherits that."""
    outer = signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.siginterrupt(signal.SIGINT, request.param)
    yield
    signal.signal(signal.SIGINT, outer)


def test_persistent_workers_are_started_again_after_ctrl_c(ctrl_c):
    loader = DataLoader(range(4), None, num_workers=2, persistent_workers=True)
    assert list(loader) == [0, 1, 2, 3]
    for process in worker_processes():
        # One that comes just as the worker begins to wait is not seen, so it is sent again.
        for _ in range(6):
            if process.is_alive():
                os.kill(process.pid, signal.SIGINT)
                process.join(2)
        assert not process.is_alive()
    assert list(loader) == [0, 1, 2, 3]


class Counting(IterableDataset):
    def __iter__(self):
        return iter(range(5))


@pytest.mark.parametrize(("rows", "workers"), [(range(5), 2), (Counting(), 1)])
def test_persistent_workers_serve_several_epochs_at_once(rows, workers):
    loader = DataLoader(rows, None, num_workers=workers, persistent_workers=True)
    assert [(a, b) for a in loader for b in loader] == list(itertools.product(range(5), repeat=2))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(list, [loader] * 20)) == [list(range(5))] * 20


def test_a_daemon_may_have_workers():
    def load(totals):
        totals.put(collections.Counter(DataLoader([1, 1, 2], None, num_workers=2)))

    totals = multiprocessing.SimpleQueue()
    process = multiprocessing.get_context("fork").Process(target=load, args=[totals], daemon=True)
    process.start()
    process.join()
    assert process.exitcode == 0 and totals.get() == {1: 2, 2: 1}
