"""Writes a release's fixtures: `python -m tests.compatibility.write tests/compatibility/COMMIT`.

Run it once, with the release's trepl. Fixtures are never rewritten.
"""

import argparse
import os
from functools import partial
from pathlib import Path

import trepl as torch
from scripts.write_public_names import public_names
from tests.compatibility import archives, catalogue


def public_paths():
    """The names that modules offer, and the methods of `Tensor`."""
    for path in public_names():
        owner = catalogue.resolve(path.rpartition(".")[0])
        if owner is torch.Tensor or not isinstance(owner, type):
            yield path


def files(name, value):
    """In each format that this release can write."""
    written = {}
    for format, write in archives.WRITERS.items():
        try:
            written[format] = write(value)
        except Exception as error:
            print(f"no .{format} of {name}: {error}")
    return written


def drop_unreadable(fixture):
    """What the release itself reads back wrongly binds no later one."""
    for format, data in list(fixture["files"].items()):
        try:
            catalogue.assert_as_recorded(archives.READERS[format](data), fixture)
        except Exception as error:
            print(f"the .{format} of {fixture['name']} does not read back: {error!r}")
            del fixture["files"][format]


def loads_safely(checkpoint):
    with torch.serialization.safe_globals(catalogue.trusted()):
        try:
            archives.load(checkpoint, weights_only=True)
        except torch.serialization.FileFormatError:
            return False
    return True


def object_fixture(build, use, class_paths):
    value = catalogue.evaluate(build)
    written = files(build, value)
    public = next((kind for kind in type(value).__mro__ if kind in class_paths), None)
    fixture = {
        "name": build,
        "files": written,
        "class": class_paths.get(public),
        "is_subclass": public is not type(value),
        "use": use,
        "result": catalogue.observe(use, value),
    }
    drop_unreadable(fixture)
    return {**fixture, "loads_safely": "pt" in written and loads_safely(written["pt"])}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    os.environ["TREPL_GPU"] = "emulator"
    print(f"writing with {Path(torch.__file__).parent}")

    values = {path: catalogue.resolve(path) for path in public_paths()}
    class_paths = {each: path for path, each in reversed(values.items()) if isinstance(each, type)}
    references = [
        {"name": path, "files": files(path, each)}
        for path, each in values.items()
        if callable(each) and not isinstance(each, partial)  # A partial pickles by value.
    ]
    objects = [object_fixture(build, use, class_paths) for build, use in catalogue.entries()]
    arguments.folder.mkdir(exist_ok=True)
    archives.write(arguments.folder / "references.tar.xz", references)
    archives.write(arguments.folder / "objects.tar.xz", objects)


if __name__ == "__main__":
    main()
