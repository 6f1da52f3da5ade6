"""Timing a statement."""

from time import perf_counter

from trepl.core.activity import activity
from trepl.core.process.interrupts import interruptible
from trepl.core.process.real_pytorch import synchronize_pytorch
from trepl.display.timing import Timing
from trepl.engine.tensor.backends import synchronize_all


@interruptible
def wait_for_devices() -> None:
    """Wait for the work that trepl has queued, and for real PyTorch's."""
    synchronize_all()
    synchronize_pytorch()


class Stopwatch:
    """Accumulates the time between each `start` and `stop`. It belongs to one thread."""

    def __init__(self) -> None:
        self.timing = Timing()
        self.running = False

    def start(self) -> None:
        self._compile_seconds = activity.compile_seconds
        self._emulated_calls = activity.emulated_calls
        self.running = True
        self._started = perf_counter()

    def stop(self, error: BaseException | None = None) -> None:
        """Stop once the devices have finished, or at once if the statement's `error` is Ctrl-C."""
        if not self.running:
            return
        self.running = False
        emulated = activity.emulated_calls > self._emulated_calls
        try:
            if not issubclass(type(error), KeyboardInterrupt):
                wait_for_devices()
        finally:
            seconds = perf_counter() - self._started
            compile_seconds = activity.compile_seconds - self._compile_seconds
            self.timing = self.timing.plus(Timing(seconds, compile_seconds, emulated))

    __enter__ = start

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        self.stop(error)
