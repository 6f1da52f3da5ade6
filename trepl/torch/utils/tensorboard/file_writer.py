"""One file of events.

tensorboardX's own `FileWriter` would lose some: its `flush` skips those still in its queue, and a
second writer made in the same second overwrites the first one's file.
"""

import itertools
import os
import socket
import struct
import time
from typing import Any

from tensorboardX.proto.event_pb2 import Event
from tensorboardX.record_writer import directory_check, masked_crc32c, open_file

_serial_numbers = itertools.count()


class FileWriter:
    """Each event is written at once, as a TFRecord."""

    def __init__(self, log_dir: str | os.PathLike[str], filename_suffix: str = "") -> None:
        self._log_dir = os.fspath(log_dir)
        origin = f"{int(time.time())}.{socket.gethostname()}.{os.getpid()}.{next(_serial_numbers)}"
        directory_check(self._log_dir)
        name = f"events.out.tfevents.{origin}{filename_suffix}"
        self._file = open_file(os.path.join(self._log_dir, name))
        self.add_event(Event(file_version="brain.Event:2"))

    def get_logdir(self) -> str:
        return self._log_dir

    def add_event(self, event: Any, step: Any = None, walltime: float | None = None) -> None:
        event.wall_time = time.time() if walltime is None else walltime
        if step is not None:
            event.step = int(step)
        data = event.SerializeToString()
        parts = (struct.pack("<Q", len(data)), data)
        self._file.write(b"".join(part + struct.pack("<I", masked_crc32c(part)) for part in parts))
        self.flush()

    def add_summary(
        self, summary: Any, global_step: Any = None, walltime: float | None = None
    ) -> None:
        self.add_event(Event(summary=summary), global_step, walltime)

    def add_onnx_graph(self, graph: Any, walltime: float | None = None) -> None:
        self.add_event(Event(graph_def=graph.SerializeToString()), None, walltime)

    def flush(self) -> None:
        self._file.flush()

    def close(self) -> None:
        self._file.close()
