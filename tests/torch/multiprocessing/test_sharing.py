"""Tensors that processes share, by `share_memory_` or by being sent."""

import copy
import gc
import multiprocessing
import pickle
import resource
import threading
import time
from multiprocessing.reduction import ForkingPickler

import psutil
import pytest
import trepl.multiprocessing as mp

import trepl
from trepl.core.process import descriptors
from trepl.engine.tensor.backends import CPU

FORK = multiprocessing.get_context("fork")


def in_child(function, *args):
    process = FORK.Process(target=function, args=args)
    process.start()
    process.join()
    assert process.exitcode == 0


def sent(value):
    return pickle.loads(ForkingPickler.dumps(value))


@pytest.mark.parametrize("size", [2, 100_000])
def test_share_memory_moves_every_view(size):
    x = trepl.zeros(size) + 1
    assert (x + x).sum() == 2 * size and not x.is_shared()
    part = x[1:]
    assert x.share_memory_() is x and part.is_shared() and x.untyped_storage().is_shared()
    address = x.data_ptr()
    in_child(lambda: part.add_(2))
    assert (x + x)[:2].tolist() == [2, 6] and x.share_memory_().data_ptr() == address


def test_copies_are_not_shared():
    x = trepl.ones(2).share_memory_()
    for twin in (x.clone(), copy.deepcopy(x), pickle.loads(pickle.dumps(x))):
        assert not twin.add_(1).is_shared()
    assert x.tolist() == [1, 1]


@pytest.mark.parametrize("size", [0, 5])
def test_what_is_sent_keeps_its_class_layout_and_memory(size):
    weight = trepl.nn.Parameter(trepl.zeros(2, size, dtype=trepl.bfloat16))
    weight.label = "first"
    got, columns = sent([weight, weight.detach().t()[1:]])
    assert (type(got), got.requires_grad, got.label) == (trepl.nn.Parameter, True, "first")
    assert (got.dtype, columns.shape) == (trepl.bfloat16, (max(size - 1, 0), 2))
    columns.fill_(3)
    assert weight.tolist() == [[0, 3, 3, 3, 3][:size]] * 2


def test_overlap_is_seen_between_a_tensor_and_its_returned_twin():
    x = trepl.arange(6.0)
    x.view(2, 3).add_(sent(x).view(2, 3)[:, :1])
    assert x.tolist() == [0, 1, 2, 6, 7, 8]


@pytest.mark.parametrize("library", [mp, multiprocessing])
def test_a_pool_writes_to_the_parents_tensor(library):
    out = trepl.zeros(2)
    with library.Pool(1) as pool:
        returned = pool.starmap(trepl.Tensor.fill_, [(out[0], 1), (out[1], 2)])
    assert out.tolist() == [1, 2]
    returned[1].add_(5)
    assert out.tolist() == [1, 7]


def test_children_train_a_shared_module():
    model = trepl.nn.Sequential(trepl.nn.Linear(2, 2), trepl.nn.BatchNorm1d(2))
    model(trepl.rand(4, 2)).sum().backward()
    expected, batch = copy.deepcopy(model), trepl.rand(4, 2)

    def step(model):
        model(batch).pow(3).sum().backward()
        trepl.optim.SGD(model.parameters(), lr=0.1).step()

    assert model.share_memory() is model
    in_child(step, model)
    step(expected)
    trepl.testing.assert_close(model.state_dict(), expected.state_dict())
    trepl.testing.assert_close(model[1].weight.grad, expected[1].weight.grad)


@pytest.mark.parametrize("name", ["Adam", "NAdam", "RAdam", "Adagrad", "RMSprop"])
def test_children_take_turns_with_a_shared_optimiser(name):
    weight = trepl.ones(2, requires_grad=True)
    weight.grad = trepl.tensor([1.0, -2.0])
    optimizer = getattr(trepl.optim, name)([weight], lr=0.1)
    optimizer.step()
    twin, twins_optimizer = copy.deepcopy((weight, optimizer))
    for tensor in (weight, *optimizer.state[weight].values()):
        tensor.share_memory_()
    for _ in range(2):
        in_child(optimizer.step)
        twins_optimizer.step()
    assert optimizer.state[weight]["step"] == 3
    trepl.testing.assert_close(optimizer.state[weight], twins_optimizer.state[twin])
    assert weight.equal(twin)


def test_a_childs_last_act_may_be_to_send():
    queue = FORK.Queue()
    process = FORK.Process(target=lambda: queue.put(trepl.arange(3)))
    process.start()
    process.join(0.5)
    assert queue.get().tolist() == [0, 1, 2]
    process.join()


def test_receiving_from_a_process_that_has_ended(monkeypatch):
    monkeypatch.setattr(descriptors, "_TIMEOUT", 0)
    queue = FORK.Queue()
    in_child(lambda: queue.put(trepl.arange(3)))
    with pytest.raises(RuntimeError, match="the process that sent it has ended"):
        queue.get()


def test_a_write_under_way_is_not_lost_when_another_thread_sends(monkeypatch):
    x, writing = trepl.zeros(4), threading.Event()
    sender = threading.Thread(target=lambda: writing.wait() and sent(x))
    sender.start()
    # A kernel that has its address, and takes its time. It must pass for one of our own frames.
    names = {"__name__": "trepl.cpu.slow", "time": time, "writing": writing, "CPU": CPU}
    source = "lambda _, __, out, ___: [CPU.download(out), writing.set(), time.sleep(.3)][0].fill(1)"
    monkeypatch.setattr(CPU, "map", eval(source, names))
    x.fill_(1)
    monkeypatch.undo()
    sender.join()
    assert x.is_shared() and x.tolist() == [1, 1, 1, 1]


def test_the_limit_on_open_files_rises_and_descriptors_are_given_back():
    def receive_many():
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 4096))
        sent(trepl.ones(1))
        before = psutil.Process().num_fds()
        tensors = sent([trepl.tensor(number) for number in range(400)])
        assert trepl.stack(tensors).tolist() == list(range(400))
        del tensors
        gc.collect()
        assert psutil.Process().num_fds() < before + 10

    in_child(receive_many)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("sent(trepl.ones(2).cuda())", r"multiprocessing: .* share a GPU's memory; use cpu\(\)"),
        ("trepl.ones(2).cuda().share_memory_()", "share_memory_: .*CudaTensor of size 2"),
        ("sent(trepl.ones(2, requires_grad=True) * 2)", "no gradient can flow between processes"),
        ("trepl.ones(2).share_memory_().resize_(3)", "resize_: shared memory .* cannot grow"),
        ("trepl.nn.LazyLinear(2).share_memory()", "call the model on a batch first"),
        ("mp.set_sharing_strategy('post')", "expected one of file_descriptor, file_system"),
        ("mp.spawn(print, trepl.ones(2))", "spawn: expected a tuple: args is"),
    ],
)
def test_refusals(source, message):
    with pytest.raises(RuntimeError, match=message):
        eval(source)
