"""Pickling for a spawned child, which has never seen what was typed at the prompt or in a cell."""

from __future__ import annotations

import io
import linecache
import marshal
import pickle
import sys
from collections.abc import Callable, Iterable
from multiprocessing.reduction import ForkingPickler
from types import CodeType, FunctionType
from typing import Any

import cloudpickle


class ChildPickler(cloudpickle.Pickler):  # type: ignore[misc]
    """As `multiprocessing` pickles, but with the code itself where the child cannot import it."""

    def __init__(
        self, buffer_callback: Callable[[pickle.PickleBuffer], object] | None = None
    ) -> None:
        self._file = io.BytesIO()
        reducers = ForkingPickler(self._file).dispatch_table
        self.dispatch_table = {**reducers, **cloudpickle.Pickler.dispatch_table}
        super().__init__(self._file, buffer_callback=buffer_callback)
        self._definitions: list[Any] = []
        self._sources: dict[str, Any] = {}

    def dumps(self, value: object) -> bytes:
        """For `loads`."""
        self.dump(value)
        self.dump((self._definitions.copy(), self._sources.copy()))
        return self._file.getvalue()

    def reducer_override(self, obj: Any) -> Any:
        if _is_global_of_main(obj):
            if _is_in_the_script(obj):
                return NotImplemented
            self._definitions.append(obj)
        if isinstance(obj, CodeType):  # cloudpickle would drop the name of its file.
            if linecache.getlines(obj.co_filename):
                self._sources[obj.co_filename] = linecache.cache[obj.co_filename]
            return marshal.loads, (marshal.dumps(obj),)
        return super().reducer_override(obj)


def loads(payload: bytes | bytearray | memoryview, buffers: Iterable[Any] = ()) -> Any:
    unpickler = pickle.Unpickler(io.BytesIO(payload), buffers=buffers)
    value = unpickler.load()
    definitions, sources = unpickler.load()
    # So that their instances go back by name, and their tracebacks have lines.
    vars(sys.modules["__main__"]).update({each.__qualname__: each for each in definitions})
    linecache.cache.update(sources)
    return value


def _is_global_of_main(obj: object) -> bool:
    return (
        isinstance(obj, type | FunctionType)
        and obj.__module__ == "__main__"
        and vars(sys.modules["__main__"]).get(obj.__qualname__) is obj
    )


def _is_in_the_script(definition: type | FunctionType) -> bool:
    """The child imports the script, but not what was typed after it, as under `-i`."""
    main = vars(sys.modules["__main__"])
    members = vars(definition).values() if isinstance(definition, type) else [definition]
    return "__file__" in main and all(
        each.__code__.co_filename == main["__file__"]
        for each in members
        if isinstance(each, FunctionType)
        and each.__globals__ is main
        and each.__code__.co_filename != "<string>"  # A dataclass's own methods.
    )
