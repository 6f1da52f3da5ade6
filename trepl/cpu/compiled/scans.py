"""Counting and cumulative operations: iota.c."""

from struct import pack

from trepl.core.backend import Backend
from trepl.core.strides import ceil_div
from trepl.core.view import View
from trepl.cpu.backend import NumpyBackend
from trepl.cpu.compiled.library import TASK_SIZE, prebuilt
from trepl.native import extension


def iota(cpu: Backend, out: View) -> None:
    count = out.numel
    tasks = ceil_div(count, TASK_SIZE)
    extension.HostLaunch(prebuilt("iota"), pack("2q", TASK_SIZE, count), tasks, "q", tasks > 1)(out)


scan = NumpyBackend.scan
nonzero = NumpyBackend.nonzero
