"""The symbols of a 64-bit ELF file, which a cubin is, and a library on Linux."""

from struct import Struct, unpack_from
from typing import NamedTuple

THREAD_LOCAL, OBJECT = 6, 1  # Kinds of symbol.

_SECTION, _SYMBOL = Struct("<IIQQQQIIQQ"), Struct("<IBBHQQ")
_SYMBOLS, _RELOCATIONS = 2, (4, 9)  # Kinds of section.


class Symbol(NamedTuple):
    name: str
    kind: int
    section: int
    value: int
    size: int


class _Section(NamedTuple):
    name: int
    kind: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    info: int
    alignment: int
    entry_size: int


class Elf:
    def __init__(self, image: bytes) -> None:
        self._image = image
        (start,), (count,) = unpack_from("<Q", image, 0x28), unpack_from("<H", image, 0x3C)
        headers = image[start : start + count * _SECTION.size]
        self._sections = [_Section(*header) for header in _SECTION.iter_unpack(headers)]
        table = next(section for section in self._sections if section.kind == _SYMBOLS)
        names = self._bytes(self._sections[table.link])
        self.symbols = [
            Symbol(names[at : names.index(0, at)].decode(), info & 15, section, value, size)
            for at, info, _, section, value, size in _SYMBOL.iter_unpack(self._bytes(table))
        ]

    def find(self, name: str) -> Symbol | None:
        return next((symbol for symbol in self.symbols if symbol.name == name), None)

    def content(self, symbol: Symbol) -> bytes:
        """The first value of a cubin's variable."""
        whole = self._bytes(self._sections[symbol.section])
        return whole[symbol.value : symbol.value + symbol.size]

    def target(self, name: str) -> str:
        """The name of what a cubin's pointer is set to point to."""
        pointer = self.find(name)
        for section in self._sections:
            if pointer and section.kind in _RELOCATIONS and section.info == pointer.section:
                for start in range(0, section.size, section.entry_size):
                    place, _, number = unpack_from("<QII", self._image, section.offset + start)
                    if place == pointer.value:
                        return str(self.symbols[number].name)
        raise KeyError(name)

    def _bytes(self, section: _Section) -> bytes:
        return self._image[section.offset : section.offset + section.size]
