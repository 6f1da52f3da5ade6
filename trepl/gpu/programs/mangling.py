"""Reads the names that a C++ compiler makes, as far as an error needs them."""

import re


def own_name(symbol: str) -> str:
    """A variable's or a function's own name, from its mangled one."""
    if not symbol.startswith("_Z"):
        return symbol
    # A static variable's ends its symbol, and any other is the last of those at the start.
    if symbol.startswith("_ZZ"):
        for digits in re.finditer(r"(?=(\d+))", symbol):
            rest = symbol[digits.end(1) :]
            name, tail = rest[: int(digits[1])], rest[int(digits[1]) :]
            if (
                name.isidentifier()
                and len(name) == int(digits[1])
                and re.fullmatch(r"(_+\d+_?)*", tail)
            ):
                return name
    name, rest = symbol, symbol.removeprefix("_Z").lstrip("NL")
    while digits_first := re.match(r"L?(\d+)", rest):
        start, length = digits_first.end(), int(digits_first[1])
        name, rest = rest[start : start + length], rest[start + length :]
        if not symbol.startswith("_ZN"):
            break
    return name
