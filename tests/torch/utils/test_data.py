import collections
import itertools
import random

import numpy as np
import pytest
import torch
from trepl.utils import data

import trepl
from tests.oracle import agree, assert_same

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create")

LOADERS = [
    "DataLoader(rows, 4)",
    "DataLoader(rows, 4, shuffle=True)",
    "DataLoader(rows, 4, shuffle=True, drop_last=True, generator=seeded)",
    "DataLoader(rows, None, shuffle=True)",
    "DataLoader(rows, 3, sampler=RandomSampler(rows, True, 70))",
    "DataLoader(rows, 3, sampler=RandomSampler(rows, num_samples=25, generator=seeded))",
    "DataLoader(rows, 3, sampler=SubsetRandomSampler([1, 3, 5, 7, 9]))",
    "DataLoader(rows, 3, sampler=WeightedRandomSampler(range(10), 8))",
    "DataLoader(rows, 3, sampler=WeightedRandomSampler([1.0] * 10, 8, False))",
    "DataLoader(rows, 2, sampler=DistributedSampler(rows, 3, 2, seed=4))",
    "DataLoader(rows, batch_sampler=[[0, -1], [3]])",
    "DataLoader(rows, None, sampler=BatchSampler(RandomSampler(rows), 4, False))",
    "DataLoader(random_split(rows, [0.55, 0.25, 0.2])[0], 2, True)",
    "DataLoader(random_split(rows, [3, 7], seeded)[1], 2)",
    "DataLoader(Subset(rows, torch.tensor([4, 2, 2])), 2)",
    "DataLoader(rows + Subset(rows, range(3)), 4, True)",
    "DataLoader(StackDataset(rows, range(10)), 4)",
    "DataLoader(rows, 4, collate_fn=len)",
]


def loader_in(lib, source, device="cpu"):
    lib.manual_seed(1)
    rows = lib.utils.data.TensorDataset(lib.rand(10, 2).to(device), lib.arange(10))
    names = {"torch": lib, "rows": rows, "seeded": lib.Generator().manual_seed(5)}
    return eval(source, vars(lib.utils.data) | names)


def epochs(lib, loader):
    """Two of them, and a sign of where they leave the random stream."""
    return [list(loader), list(loader), lib.rand(1)]


@pytest.mark.parametrize("source", LOADERS)
def test_batches_are_pytorchs(source):
    agree(lambda lib, _: epochs(lib, loader_in(lib, source)), "cpu", exact=True)
    assert len(loader_in(trepl, source)) == len(loader_in(torch, source))


@pytest.mark.slow
def test_batches_of_gpu_tensors():
    agree(lambda lib, device: epochs(lib, loader_in(lib, LOADERS[1], device)), "cuda", exact=True)


@pytest.mark.parametrize("source", LOADERS)
def test_workers_change_no_batch(source):
    with_workers = loader_in(trepl, f"{source[:-1]}, num_workers=3)")
    assert_same(epochs(trepl, with_workers), epochs(torch, loader_in(torch, source)), exact=True)


@pytest.mark.parametrize("persistent", [False, True])
def test_workers_draw_the_numbers_of_pytorchs_processes(persistent):
    def program(lib, device):
        class Noisy(lib.utils.data.Dataset):
            def __len__(self):
                return 7

            def __getitem__(self, index):
                info = lib.utils.data.get_worker_info()
                drawn = lib.rand(2), random.random(), np.random.rand()
                return index, drawn, info.id, info.seed, lib.initial_seed()

        lib.manual_seed(3)
        options = {"num_workers": 2, "persistent_workers": persistent}
        return epochs(lib, lib.utils.data.DataLoader(Noisy(), 2, True, **options))

    agree(program, "cpu", exact=True)


@pytest.mark.parametrize(
    ("workers", "batch_size", "drop_last"), [(0, 2, True), (0, None, False), (3, 2, False)]
)
def test_streams_are_shared_as_in_pytorch(workers, batch_size, drop_last):
    def program(lib, device):
        class Numbers(lib.utils.data.IterableDataset):
            start, end = 0, 11

            def __iter__(self):
                return iter(range(self.start, self.end))

            def __len__(self):
                return 11

        def share(number):
            own = lib.utils.data.get_worker_info().dataset
            own.start, own.end = [0, 1, 8, 11][number : number + 2]

        options = {"num_workers": workers, "drop_last": drop_last, "worker_init_fn": share}
        loader = lib.utils.data.DataLoader(Numbers(), batch_size, **options)
        return list(loader), list(loader), len(loader), list(Numbers() + Numbers())

    agree(program, "cpu", exact=True)


Pair = collections.namedtuple("Pair", "left right")


def samples():
    return [
        collections.OrderedDict(
            image=np.full((2, 3), number, np.uint8),
            pair=Pair(number, number / 2),
            rest=(np.float32(number), number > 0, f"name {number}", [np.int16(1), b"raw"]),
        )
        for number in range(3)
    ]


def test_collation_keeps_the_structure():
    ours, theirs = data.default_collate(samples()), torch.utils.data.default_collate(samples())
    assert (type(ours), type(ours["pair"]), type(ours["rest"])) == (type(theirs), Pair, list)
    assert_same(list(ours.items()), list(theirs.items()), exact=True)
    ours, theirs = (lib.utils.data.default_convert(samples()[1]) for lib in (trepl, torch))
    assert_same(list(ours.items()), list(theirs.items()), exact=True)


def test_a_subclass_keeps_its_own_samples():
    class Doubled(data.Subset):
        def __getitem__(self, index):
            return 2 * super().__getitem__(index)[0]

    rows = Doubled(data.TensorDataset(trepl.arange(5)), [4, 1])
    assert next(iter(data.DataLoader(rows, 2))).tolist() == [8, 2]


class Endless(data.IterableDataset):
    def __iter__(self):
        return itertools.count()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("DataLoader(rows, 0)", "expected 1 or more: batch_size is 0"),
        ("DataLoader(rows, 2.0)", "expected an integer: batch_size is 2.0"),
        ("DataLoader(rows, num_workers=-1)", "DataLoader: .*num_workers is -1"),
        ("DataLoader(rows, multiprocessing_context='thread')", "one of fork.*context is str"),
        ("DataLoader(rows, shuffle=True, sampler=[0])", "only one of these"),
        ("DataLoader(rows, 2, batch_sampler=[[0]])", "batch_sampler chooses"),
        ("DataLoader([], shuffle=True)", "the data set is empty"),
        ("setattr(DataLoader(rows), 'batch_size', 2)", "batch_size cannot change"),
        ("TensorDataset(torch.ones(2), torch.ones(3))", "first sizes differ"),
        ("random_split(rows, [3, 3])", "lengths that sum to 10"),
        ("random_split(rows, [11, -1])", "lengths that sum to 10"),
        ("(rows + rows)[20]", "index 20 is out of range"),
        ("DistributedSampler(rows)", "no distributed training"),
        ("default_collate([[torch.ones(2)], [torch.ones(3)]])", r"batch\[1\]\[0\] is .* size 3"),
        ("default_collate([{'a': 1, 'b': 2}, {'a': 1}])", "a key is missing"),
        ("RandomSampler([1, 2, 3], 2)", "RandomSampler: expected True or False: replacement is 2"),
        ("DataLoader([1], 2, drop_last='False')", "expected True or False: drop_last is str"),
        ("default_collate([{'a': None}])", r"collate_fn: batch\[0\]\['a'\] is None"),
    ],
)
def test_bad_arguments(source, message):
    with pytest.raises((RuntimeError, ValueError), match=message):
        loader_in(trepl, source)


def test_a_stream_cannot_be_shuffled():
    with pytest.raises(ValueError, match="chooses its own order"):
        data.DataLoader(Endless(), shuffle=True)
