"""`torch.utils.tensorboard`, in a plain program without PyTorch: its files are read back."""

import base64
import importlib
import io
import json
import os
import subprocess
import sys
import wave
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.libraries import environment


def decoded(text):
    return io.BytesIO(base64.b64decode(text))


@pytest.mark.slow
def test_everything_logged_is_in_the_files(device, tmp_path):
    environment.install()
    command = [environment.PYTHON, Path(__file__).with_name("write_logs.py"), device]
    output = subprocess.check_output(command, cwd=tmp_path, env=os.environ | environment.VARIABLES)
    events, errors = json.loads(output).values()
    logged = {
        (event["run"], value["tag"]): event | value
        for event in events
        for value in event.get("summary", {}).get("value", ())
    }
    main = {tag: value for (run, tag), value in logged.items() if run == "logs"}

    loss = main["train loss (avg)"]
    assert (np.float32(loss["simpleValue"]), loss["step"], loss["wallTime"]) == (2.0**100, "3", 5)
    assert main["exact"]["tensor"]["doubleVal"] == [0.1]
    assert [logged[f"a_b_{run}", "a/b"]["simpleValue"] for run in ("low", "high")] == [1, 2]
    assert main["second"]["simpleValue"] == main["after closing"]["simpleValue"] == 1
    assert [event["step"] for event in events if "sessionLog" in event] == ["2"]
    assert main["tensor"]["tensor"]["int64Val"] == ["1", "2"]
    assert main["weights"]["histo"]["bucket"] == [0, 2, 0, 1]
    assert main["raw"]["histo"]["sumSquares"] == 6 and main["raw"]["histo"]["bucket"] == [2, 1]
    assert decoded(main["note/text_summary"]["tensor"]["stringVal"][0]).read() == b"hello"
    assert main["pr"]["tensor"]["floatVal"][:4] == [1, 1, 1, 0]
    assert main["mesh_1"]["tensor"]["floatVal"] == [1, 2, 3]

    image, images, boxes, video = (
        Image.open(decoded(main[tag]["image"]["encodedImageString"]))
        for tag in ("image", "images", "boxes", "video")
    )
    assert np.asarray(image)[..., 0].tolist() == [[0, 127, 255]]
    assert np.asarray(images)[..., 0].tolist() == [[7, 7]]
    assert (boxes.getpixel((1, 4)), boxes.getpixel((4, 4))) == ((255, 0, 0), (0, 0, 0))
    assert (video.n_frames, video.size) == (2, (5, 4))
    with wave.open(decoded(main["audio"]["audio"]["encodedAudioString"])) as sound:
        assert sound.getframerate() == 8000
        assert np.frombuffer(sound.readframes(9), np.int16).tolist() == [16383, -32767]

    embedding = tmp_path / "logs" / "00000" / "default"
    assert np.loadtxt(embedding / "tensors.tsv").tolist() == [[1, 2], [3, 4]]
    assert (embedding / "metadata.tsv").read_text() == "7\n8\n"
    assert logged["run", "score"]["simpleValue"] == 1
    for tag in ("_hparams_/experiment", "_hparams_/session_start_info"):
        assert b"relu" in decoded(logged["run", tag]["metadata"]["pluginData"]["content"]).read()

    assert "add_graph: trepl cannot trace" in errors[0]
    assert errors[1] == "'loss' must be one number, not 2 of float32"


def test_without_tensorboardx_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorboardX", None)
    with pytest.raises(ModuleNotFoundError, match="pip install tensorboardX"):
        importlib.import_module("trepl.utils.tensorboard")
