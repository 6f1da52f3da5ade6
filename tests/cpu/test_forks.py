import contextlib
import multiprocessing
import threading

import pytest

import trepl


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_draws_though_another_thread_was_drawing_at_the_fork():
    held, forked = threading.Event(), threading.Event()

    def draw_slowly():
        generator = trepl.default_generator
        twister = getattr(generator._stream, "_twister", None)  # NumPy's has a lock of its own.
        with generator._lock, twister._bit_generator.lock if twister else contextlib.nullcontext():
            held.set()
            forked.wait()

    threading.Thread(target=draw_slowly).start()
    held.wait()
    child = multiprocessing.get_context("fork").Process(target=trepl.rand, args=(3,))
    child.start()
    forked.set()
    child.join(60)
    child.kill()
    assert child.exitcode == 0
