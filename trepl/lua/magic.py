"""`%%lua`."""

import re
from functools import cache
from typing import Any

from trepl.core.process.real_pytorch import is_pytorch_tensor
from trepl.core.view import View
from trepl.engine.exchange.other_libraries import from_pytorch
from trepl.engine.tensor import Tensor
from trepl.lua.bridge import to_string
from trepl.lua.errors import ArgError
from trepl.lua.interpreter import LuaInterpreter
from trepl.lua.libraries import notebook
from trepl.lua.runtime import Runtime
from trepl.session.magics import Frontend, UsageError
from trepl.session.streams import InputError

_OPTION = re.compile(r"-([io]) *(\w+(?: *, *\w+)*) *")


class _Cells:
    """The one Lua state of a Python session, and the tensors that the two have in common."""

    def __init__(self) -> None:
        self._lua = LuaInterpreter(Runtime())
        self._runtime, self._bridge = self._lua.runtime, self._lua.runtime.bridge
        if notebook.running_cell() is not None:
            self._runtime.require("itorch")
        self._own_names = {name.decode() for name in self._runtime.globals}
        self._shared: dict[str, View] = {}  # As each was when it last crossed.

    def run(self, frontend: Frontend, cell: str, inputs: list[str], outputs: list[str]) -> None:
        namespace = frontend.namespace
        names = {*re.findall(r"\w+", cell), *self._shared} - self._own_names
        for name in names & namespace.keys():
            tensor = namespace[name]
            if isinstance(tensor, Tensor) and tensor._view is not self._shared.get(name):
                self._send(name, tensor)
        for name in inputs:
            if name not in namespace:
                raise UsageError(f"%%lua: -i names no Python variable: {name}")
            value = namespace[name]
            self._send(name, from_pytorch(value) if is_pytorch_tensor(value) else value)
        statement = self._lua.compile(cell)
        try:
            text = self._lua.present(statement() if statement else None)
        finally:
            for name, tensor in self._lua.tensors().items():
                if name in names and not self._is_unchanged(name, tensor):
                    namespace[name] = tensor.detach()
                    self._shared[name] = namespace[name]._view
        for name in outputs:
            namespace[name] = self._fetch(name)
        print(text, end="")

    def _send(self, name: str, value: Any) -> None:
        if isinstance(value, Tensor):
            self._shared[name] = value._view
            # Lua has no scalars, and its `resize` and `set` must not reach Python's tensor.
            value = value.detach() if value.ndim else value.detach().view(1)
        try:
            self._runtime.globals[to_string(name)] = self._bridge.to_lua(value, exactly=True)
        except ArgError as error:
            raise UsageError(f"%%lua: -i {name}: {error}") from None

    def _is_unchanged(self, name: str, tensor: Tensor) -> bool:
        old, new = self._shared.get(name), tensor._view
        return old is not None and (
            (old.storage, old.offset, old.shape or (1,), old.strides or (1,))
            == (new.storage, new.offset, new.shape, new.strides)
        )

    def _fetch(self, name: str) -> Any:
        try:
            value = self._bridge.from_lua(self._bridge.item(self._runtime.globals, to_string(name)))
        except ArgError as error:
            raise UsageError(f"%%lua: -o {name}: {error}") from None
        if value is None:
            raise UsageError(f"%%lua: -o names no Lua global: {name}")
        return value.detach() if isinstance(value, Tensor) else value


_cells = cache(_Cells)


def lua(frontend: Frontend, line: str, cell: str) -> object:
    """Run Torch7 code. Its globals last from cell to cell, and a last expression is shown.

    Tensors are shared by name, without a copy: the cell sees Python's, and Python sees the globals
    that the cell sets. `-i a,b` and `-o c,d` also pass numbers, strings, lists and dicts.
    """
    if isinstance(frontend, LuaInterpreter):
        return frontend.prepare(cell)()
    if _OPTION.sub("", line).strip():
        raise UsageError(f"%%lua: takes -i NAME,... and -o NAME,...: got {line!r}")
    names: dict[str, list[str]] = {"i": [], "o": []}
    for letter, listed in _OPTION.findall(line):
        names[letter] += re.findall(r"\w+", listed)
    try:
        cells = _cells()
    except InputError as error:
        raise UsageError(f"%%lua: {error}") from None
    cells.run(frontend, cell, names["i"], names["o"])
    return None
