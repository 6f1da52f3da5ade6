"""An archive holds files of fixtures, and an index of what the release that wrote them saw."""

import io
import json
import pickle
import tarfile

import trepl as torch


def _save(value):
    file = io.BytesIO()
    torch.save(value, file)
    return file.getvalue()


def load(data, weights_only=False):
    return torch.load(io.BytesIO(data), weights_only=weights_only)


WRITERS = {"pickle": pickle.dumps, "pt": _save}
READERS = {"pickle": pickle.loads, "pt": load}


def write(path, fixtures):
    """Each fixture is a dict for JSON, but for its "files": bytes by format."""
    members = {}
    for number, fixture in enumerate(fixtures):
        members |= {f"{number}.{format}": data for format, data in fixture["files"].items()}
    index = [{**fixture, "files": list(fixture["files"])} for fixture in fixtures]
    members["index.json"] = json.dumps(index).encode()
    with tarfile.open(path, "w:xz") as archive:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))


def read(path):
    with tarfile.open(path) as archive:
        members = {member.name: archive.extractfile(member).read() for member in archive}
    return [
        {**fixture, "files": {each: members[f"{number}.{each}"] for each in fixture["files"]}}
        for number, fixture in enumerate(json.loads(members["index.json"]))
    ]
