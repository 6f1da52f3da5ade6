"""What a release pickled or saved loads today, and does what it did then."""

from collections import defaultdict
from pathlib import Path

import pytest

import trepl as torch

pytest.register_assert_rewrite("tests.compatibility.catalogue")

from tests.compatibility import archives, catalogue  # noqa: E402

RELEASES = sorted(each.parent for each in Path(__file__).parent.glob("*/objects.tar.xz"))
OBJECTS = {release.name: archives.read(release / "objects.tar.xz") for release in RELEASES}
REFERENCES = {release.name: archives.read(release / "references.tar.xz") for release in RELEASES}


def objects(keep):
    return [
        pytest.param(fixture, id=f"{release}-{fixture['name']}")
        for release, fixtures in OBJECTS.items()
        for fixture in fixtures
        if keep(fixture)
    ]


@pytest.mark.parametrize("fixture", objects(lambda each: each["files"]))
def test_an_object_behaves_as_it_did(fixture):
    for format, data in fixture["files"].items():
        catalogue.assert_as_recorded(archives.READERS[format](data), fixture)


@pytest.mark.parametrize("fixture", objects(lambda each: each["loads_safely"]))
def test_trusting_the_public_classes_is_still_enough(fixture):
    with torch.serialization.safe_globals(catalogue.trusted()):
        loaded = archives.load(fixture["files"]["pt"], weights_only=True)
    catalogue.assert_as_recorded(loaded, fixture)


@pytest.mark.parametrize("format", archives.READERS)
@pytest.mark.parametrize("release", REFERENCES)
def test_functions_and_classes_load_as_the_public_ones(release, format):
    # Two names of one function have one pickle, and may since have become two functions.
    stored = defaultdict(list)
    for each in REFERENCES[release]:
        if format in each["files"]:
            stored[each["files"][format]].append(each["name"])
    wrong = {}
    for data, paths in stored.items():
        try:
            loaded = archives.READERS[format](data)
        except Exception as error:
            loaded = error
        if not any(loaded is catalogue.resolve(path) for path in paths):
            wrong[paths[0]] = loaded
    assert stored
    assert not wrong, "\n".join(f"{name}: {loaded!r}" for name, loaded in wrong.items())


@pytest.mark.parametrize("release", OBJECTS)
def test_every_class_that_users_store_has_a_fixture(release):
    families = (
        torch.nn.Module,
        torch.optim.Optimizer,
        torch.optim.lr_scheduler.LRScheduler,
        torch.distributions.Distribution,
        torch.utils.data.Dataset,
        torch.utils.data.Sampler,
    )
    public = [catalogue.resolve(each["name"]) for each in REFERENCES[release]]
    wanted = {each for each in public if isinstance(each, type) and issubclass(each, families)}
    stored = {
        catalogue.resolve(each["class"])
        for each in OBJECTS[release]
        if each["class"] and each["files"]
    }
    abstract = {*families, torch.nn.RNNBase, torch.nn.RNNCellBase}
    unsupported = {
        torch.nn.SyncBatchNorm,
        torch.nn.DataParallel,
        torch.nn.parallel.DistributedDataParallel,
    }
    assert wanted - abstract - unsupported - stored == set()
