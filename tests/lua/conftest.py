import re

import pytest

from trepl.lua.errors import LuaError
from trepl.lua.runtime import Runtime


class Lua:
    """A fresh Lua state. Calling it runs a chunk and gives its one value, or a tuple of them."""

    def __init__(self) -> None:
        self.runtime = Runtime()
        self("torch.manualSeed(1)")

    def __call__(self, source, **variables):
        for name, value in variables.items():
            self.runtime.globals[name.encode()] = self.runtime.bridge.to_lua(value)
        values = self.runtime.run(source)
        return values[0] if len(values) == 1 else tuple(values)

    def fails(self, source, **variables):
        """The message of the error, without its place and its frames."""
        with pytest.raises(LuaError) as caught:
            self(source, **variables)
        return re.sub(r"^lua:\d+: ", "", str(caught.value).partition("\nstack traceback:")[0])


@pytest.fixture
def lua():
    return Lua()
