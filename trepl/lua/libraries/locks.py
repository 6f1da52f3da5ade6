"""threads.Mutex and threads.Condition. Another Lua state finds one by its `id`."""

import itertools
import threading
from collections import deque
from collections.abc import Callable
from typing import Any, Self

from trepl.lua.api.types import LuaObject, described
from trepl.lua.errors import ArgError
from trepl.lua.libraries.arguments import checked

_SECONDS_PER_SPELL = 0.1

_ids = itertools.count(1)
_by_id: dict[int, "_Counted"] = {}
_counting = threading.Lock()


def interruptibly(wait: Callable[[float], object]) -> None:
    """Wait in short spells, since Ctrl-C may be delivered to another thread."""
    while not wait(_SECONDS_PER_SPELL):
        pass


class _Counted(LuaObject):
    """Its id stays valid until `free` has been called as often as the constructor."""

    def __init__(self) -> None:
        self._id, self._users = next(_ids), 0

    @classmethod
    def new(cls, id: int | None = None) -> Self:
        with _counting:
            found = cls() if id is None else _by_id.get(id)
            if not isinstance(found, cls):
                raise ArgError(f"no {cls.lua_class} has the id {described(id)}")
            found._users += 1
            _by_id[found._id] = found
            return found

    def id(self) -> int:
        return self._id

    def free(self) -> None:
        with _counting:
            self._users -= 1
            if not self._users:
                del _by_id[self._id]


class Mutex(_Counted):
    lua_class = "threads.Mutex"

    def __init__(self) -> None:
        super().__init__()
        self._lock = threading.Lock()

    def lock(self) -> None:
        interruptibly(lambda seconds: self._lock.acquire(timeout=seconds))

    def unlock(self) -> None:
        if not self._lock.locked():
            raise ArgError("the mutex is not locked")
        self._lock.release()


class Condition(_Counted):
    """Unlike Python's, it is given its mutex at each wait, and may be signalled without it."""

    lua_class = "threads.Condition"

    def __init__(self) -> None:
        super().__init__()
        self._waiting: deque[threading.Event] = deque()

    def wait(self, mutex: Mutex) -> None:
        self._waiting.append(woken := threading.Event())
        mutex.unlock()
        interruptibly(woken.wait)
        mutex.lock()

    def signal(self) -> None:
        with _counting:
            if self._waiting:
                self._waiting.popleft().set()


def _methods(kind: Any, names: str) -> dict[str, Any]:
    return {name: checked(getattr(kind, name)) for name in names.split()}


MUTEX = _methods(Mutex, "new id free lock unlock")
CONDITION = _methods(Condition, "new id free wait signal")
