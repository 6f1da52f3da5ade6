"""A formula's C text as a graph of the interpreter's instructions, by C's own rules for types.

It takes expressions, and functions made of declarations, assignments, `return` and `if (...)
return`. Both sides of a condition are computed. A function with a loop must be prebuilt.
"""

from __future__ import annotations

import ctypes
import math
import re
from functools import cache, lru_cache
from typing import Any

from trepl.core.codegen.csource import read_source
from trepl.cpu.compiled.library import prebuilt

# Types go by the names of dtypes. A boolean is a uint8, and a 16-bit float is only its bits.
SIZES = {
    "uint8": 1,
    "int8": 1,
    "int16": 2,
    "float16": 2,
    "bfloat16": 2,
    "int32": 4,
    "float32": 4,
    "int64": 8,
    "uint64": 8,
    "float64": 8,
}
_HALVES = ("float16", "bfloat16")
_FLOATS = ("float32", "float64")
_RANKED = ("int32", "int64", "uint64", "float32", "float64")
_SIGNED_OF_SIZE = {1: "uint8", 2: "int16", 4: "int32", 8: "int64"}
_TYPE_NAMES = {f"{name}_": name for name in SIZES} | {
    "bool_": "uint8",
    "int": "int32",
    "float": "float32",
    "double": "float64",
}
# What types.h defines.
_CONSTANTS = {"FLOAT_INFINITY": math.inf, "FLOAT_NAN": math.nan}
_CONVERSIONS = {
    "float16_to_float": ("float16", "float32"),
    "bfloat16_to_float": ("bfloat16", "float32"),
    "float_to_float16": ("float32", "float16"),
    "float_to_bfloat16": ("float32", "bfloat16"),
}
_TRUNCATIONS = {"TRUNCATE_32": "int32", "TRUNCATE_64": "int64"}
_BINARY_FUNCTIONS = ("atan2", "copysign", "fmod", "hypot", "nextafter", "pow")

_PRECEDENCE = {
    symbol: level
    for level, symbols in enumerate(
        ("||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %"), 1
    )
    for symbol in symbols.split()
}
_ARITHMETIC = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide", "%": "remainder"}
_BITWISE = {"&": "and", "|": "or", "^": "xor"}
_COMPARISONS = {"==": "equal", "!=": "not_equal", "<": "less", "<=": "less_equal"}
_SIGN_MATTERS = ("less", "less_equal", "shift_right", "divide", "remainder")

_TOKEN = r"\.?\d(?:[eEpP][-+]|[\w.])*|\w+|[<>=!]=|<<|>>|&&|\|\||\+\+|--|\S"
_FUNCTION = r"INLINE (\w+) (\w+)\(([^)]*)\)\s*\{((?:[^{}]|\{[^{}]*\})*)\}"

Function = tuple[str, str, str]  # Its result's type, its parameters and its body.


class FormulaError(NotImplementedError):
    """A formula's C goes beyond what the interpreter takes."""


class Node:
    """An instruction's result. If `name` is "operand" or "constant", `value` says which.

    `is_truth` says that it is 0 or 1.
    """

    __slots__ = ("arguments", "is_truth", "name", "type", "value")

    def __init__(
        self, name: str, type: str, arguments: tuple[Node, ...], value: Any, is_truth: bool
    ) -> None:
        self.name = name
        self.type = type
        self.arguments = arguments
        self.value = value
        self.is_truth = is_truth


class Graph:
    """Makes nodes, each once, and lists them with arguments first."""

    def __init__(self) -> None:
        self.nodes: dict[object, Node] = {}

    def node(
        self, name: str, type: str, *arguments: Node, value: Any = None, is_truth: bool = False
    ) -> Node:
        key = name, type, arguments, repr(value)  # -0.0 equals 0.0.
        if (found := self.nodes.get(key)) is None:
            found = self.nodes[key] = Node(name, type, arguments, value, is_truth)
        return found

    def constant(self, value: float, type: str) -> Node:
        if type in _FLOATS:
            value = ctypes.c_float(value).value if type == "float32" else float(value)
        else:
            value = getattr(ctypes, f"c_{type}")(int(value)).value
        return self.node("constant", type, value=value)

    def apply(self, operation: str, type: str, *arguments: Node, is_truth: bool = False) -> Node:
        """An operation on one type. A truth value is an integer as wide as that."""
        suffix = "int64" if type == "uint64" and operation not in _SIGN_MATTERS else type
        result = _SIGNED_OF_SIZE[SIZES[type]] if is_truth else type
        converted = [self.cast(each, type) for each in arguments]
        node = self.node(f"{operation}_{suffix}", result, *converted, is_truth=is_truth)
        return self.cast(node, "int32") if is_truth else node

    def cast(self, node: Node, type: str) -> Node:
        """As in C. The 16-bit floats convert by value, where C's text calls a function."""
        while node.is_truth and "_from_" in node.name and node.type != type:
            node = node.arguments[0]
        is_exact = node.type not in _FLOATS or type in _FLOATS
        if node.name == "constant" and type not in _HALVES and is_exact:
            return self.constant(node.value, type)
        while (source := node.type) != type:
            step = _towards(source, type)
            if (source, step) == ("int32", "uint8") and (byte := self._in_bytes(node, False)):
                node = byte
            elif _are_same_bits(source, step):
                node = self.node("same", step, node)
            else:
                node = self.node(f"{step}_from_{source}", step, node, is_truth=node.is_truth)
        return node

    def _in_bytes(self, node: Node, exactly: bool, depth: int = 4) -> Node | None:
        """An int32's low byte, or if `exactly` its whole value, by instructions on bytes."""
        if node.name == "int32_from_uint8":
            return node.arguments[0]
        if node.name == "constant" and 0 <= node.value < 256:
            return self.constant(node.value, "uint8")
        operation = node.name.removesuffix("_int32")
        compares, wraps = operation in ("equal", "not_equal"), operation in ("add", "subtract")
        if not (depth and (compares or operation in _BITWISE.values() or (wraps and not exactly))):
            return None
        left, right = (self._in_bytes(x, exactly or compares, depth - 1) for x in node.arguments)
        if not (left and right):
            return None
        return self.node(f"{operation}_uint8", "uint8", left, right, is_truth=node.is_truth)

    def truth(self, node: Node) -> Node:
        """`node != 0`."""
        node = _before_widening(node)
        if node.is_truth:
            return self.cast(node, "int32")
        return self.apply("not_equal", _promoted(node), node, self.zero, is_truth=True)

    @property
    def zero(self) -> Node:
        return self.constant(0, "int32")

    def select(self, condition: Node, yes: Node, no: Node) -> Node:
        type = _promoted(yes, no)
        bits = _SIGNED_OF_SIZE[SIZES[type]]
        chooser = self.cast(self.truth(condition), bits)
        if chooser.name == f"not_equal_{bits}" and _is_zero(chooser.arguments[1]):
            chooser = chooser.arguments[0]
        return self.node(f"select_{bits}", type, chooser, self.cast(yes, type), self.cast(no, type))

    def unary(self, symbol: str, node: Node) -> Node:
        type = _promoted(node)
        if symbol == "-" and node.name == "constant":
            return self.constant(-node.value, type)
        if symbol == "-":
            return self.apply("negate", type, node)
        if symbol == "~":
            return self.binary("^", node, self.constant(-1, "int32"))
        return self.binary("==", node, self.zero) if symbol == "!" else self.cast(node, type)

    def binary(self, symbol: str, left: Node, right: Node) -> Node:
        if symbol in ("&&", "||"):
            return self.binary(symbol[0], self.truth(left), self.truth(right))
        if symbol in (">", ">="):
            return self.binary(symbol.replace(">", "<"), right, left)
        if symbol == "!=" and _is_zero(right):
            return self.truth(left)
        if symbol in ("<<", ">>"):
            name = "shift_left" if symbol == "<<" else "shift_right"
            return self.apply(name, _promoted(left), left, right)
        type = _promoted(left, right)
        if symbol in _COMPARISONS:
            return self.apply(_COMPARISONS[symbol], type, left, right, is_truth=True)
        if symbol in _ARITHMETIC:
            return self.apply(_ARITHMETIC[symbol], type, left, right)
        if type == "int32" and left.is_truth and right.is_truth:
            type = _promoted(left.arguments[0]) if left.name == "int32_from_int64" else type
            return self.apply(_BITWISE[symbol], type, left, right, is_truth=True)
        return self.apply(_BITWISE[symbol], type, left, right)


def _promoted(*nodes: Node) -> str:
    """The usual arithmetic conversions."""
    rank = 0
    for node in nodes:
        if node.type in _HALVES:
            raise FormulaError("arithmetic on the bits of a 16-bit float")
        if node.type in _RANKED:
            rank = max(rank, _RANKED.index(node.type))
    return _RANKED[rank]


def _are_same_bits(source: str, target: str) -> bool:
    return SIZES[source] == SIZES[target] and "int" in source and "int" in target


def _towards(source: str, target: str) -> str:
    """The next type on the way, since only some pairs have an instruction."""
    if source in _HALVES or (target in _HALVES and source != "float32"):
        return "float32" if source in _HALVES else _towards(source, "float32")
    if target in _HALVES or _are_same_bits(source, target):
        return target
    if source == "uint64" and target not in _FLOATS:
        return "int64"
    if source != "int32" and min(SIZES[source], SIZES[target]) < 4:
        return "int32"
    return target if target in _FLOATS else _SIGNED_OF_SIZE[SIZES[target]]


def _is_zero(node: Node) -> bool:
    return node.name == "constant" and node.value == 0


def _before_widening(node: Node) -> Node:
    """Without the casts that cannot make it zero."""
    while "_from_" in node.name:
        (source,) = node.arguments
        narrows = node.type not in _FLOATS and SIZES[node.type] < SIZES[source.type]
        if narrows or "float" in source.type:
            break
        node = source
    return node


@lru_cache(maxsize=256)
def _tokens(text: str) -> tuple[str, ...]:
    return (*re.findall(_TOKEN, text), "")


@lru_cache(maxsize=64)
def _functions(source: str) -> dict[str, Function]:
    found = re.findall(_FUNCTION, re.sub("//.*", "", source))
    return {name: (result, parameters, body) for result, name, parameters, body in found}


@cache
def _arithmetic(is_float: bool) -> dict[str, Function]:
    for_floats, for_integers = read_source("trepl.core.codegen", "c/arithmetic.h").split("#else")
    return _functions(for_floats if is_float else for_integers)


@cache
def instruction_address(name: str) -> int | None:
    try:
        return prebuilt(f"each_{name}")
    except ValueError:
        return None


class Parser:
    """Evaluates C on nodes. `compute` is the type `T`, and `helpers` defines functions."""

    def __init__(self, graph: Graph, compute: str, helpers: str) -> None:
        self.graph, self.compute, self.helpers = graph, compute, helpers
        self.tokens: tuple[str, ...] = ()
        self.at = 0
        self.variables: dict[str, Node] = {}
        self.types = _TYPE_NAMES | {"T": compute}

    def evaluate(self, text: str, variables: dict[str, Node]) -> Node:
        self.tokens, self.at, self.variables = _tokens(text), 0, variables
        node = self._expression()
        self._expect("")
        return node

    def _next(self) -> str:
        if self.at == len(self.tokens):
            raise FormulaError("an unexpected end")
        self.at += 1
        return self.tokens[self.at - 1]

    def _accept(self, token: str) -> bool:
        found = self.tokens[self.at] == token
        self.at += found
        return found

    def _expect(self, token: str) -> None:
        if (found := self._next()) != token:
            raise FormulaError(f"{found!r} where {token!r} was expected")

    def _type(self, name: str) -> str:
        if name not in self.types:
            raise FormulaError(f"the type {name!r}")
        return self.types[name]

    def _expression(self) -> Node:
        condition = self._binary(1)
        if not self._accept("?"):
            return condition
        yes = self._expression()
        self._expect(":")
        return self.graph.select(condition, yes, self._expression())

    def _binary(self, least: int) -> Node:
        left = self._unary()
        while (level := _PRECEDENCE.get(self.tokens[self.at], 0)) >= least:
            left = self.graph.binary(self._next(), left, self._binary(level + 1))
        return left

    def _unary(self) -> Node:
        token = self._next()
        if token in self.variables:
            return self.variables[token]
        if token == "(":
            if self.tokens[self.at] in self.types:
                type = self._type(self._next())
                self._expect(")")
                return self.graph.cast(self._unary(), type)
            node = self._expression()
            self._expect(")")
            return node
        if token in ("-", "+", "~", "!"):
            return self.graph.unary(token, self._unary())
        if token in _CONSTANTS:
            return self.graph.constant(_CONSTANTS[token], "float32")
        if token.lstrip(".")[:1].isdigit():
            return self._literal(token.lower())
        if not (token.isidentifier() and self._accept("(")):
            raise FormulaError(f"{token!r}" if token else "an unexpected end")
        if token == "sizeof":
            size = SIZES[self._type(self._next())]
            self._expect(")")
            return self.graph.constant(size, "uint64")
        arguments = [self._expression()]
        while self._accept(","):
            arguments.append(self._expression())
        self._expect(")")
        return self._call(token, arguments)

    def _literal(self, text: str) -> Node:
        is_hex = text.startswith("0x")
        if "." in text or ("p" if is_hex else "e") in text:
            digits = text.removesuffix("f")
            value = float.fromhex(digits) if is_hex else float(digits)
            return self.graph.constant(value, "float64" if digits == text else "float32")
        digits = text.rstrip("ul")
        whole, suffix = int(digits, 0), text[len(digits) :]
        if "l" not in suffix and whole < 1 << 32 and ("u" in suffix or (is_hex and whole >> 31)):
            raise FormulaError(f"the unsigned int {text}")
        if "u" in suffix or whole >> 63:
            return self.graph.constant(whole, "uint64")
        return self.graph.constant(whole, "int64" if suffix or whole >> 31 else "int32")

    def _call(self, name: str, arguments: list[Node]) -> Node:
        graph = self.graph
        if name in _CONVERSIONS:
            source, target = _CONVERSIONS[name]
            return graph.cast(graph.cast(arguments[0], source), target)
        if name in _TRUNCATIONS:
            return graph.cast(arguments[0], _TRUNCATIONS[name])
        if self.helpers and name in _functions(self.helpers):
            return self._inline(_functions(self.helpers)[name], arguments)
        real = "float32" if self.compute == "float32" else "float64"
        if instruction_address(f"call_{name}_{real}"):
            if len(arguments) != 1 + (name in _BINARY_FUNCTIONS):
                raise FormulaError(f"{name} of {len(arguments)} arguments")
            return graph.apply(f"call_{name}", real, *arguments)
        is_float = self.compute in _FLOATS
        if not is_float and instruction_address(f"call_{name}_int64"):
            narrowed = [graph.cast(each, self.compute) for each in arguments]
            return graph.cast(graph.apply(f"call_{name}", "int64", *narrowed), self.compute)
        if name not in _arithmetic(is_float):
            raise FormulaError(f"the function {name!r}")
        return self._inline(_arithmetic(is_float)[name], arguments)

    def _inline(self, function: Function, arguments: list[Node]) -> Node:
        result, parameters, body = function
        callee = Parser(self.graph, self.compute, self.helpers)
        for parameter, argument in zip(parameters.split(","), arguments, strict=True):
            *_, type, name = parameter.split()
            callee.variables[name] = self.graph.cast(argument, callee._type(type))
        callee.tokens = _tokens(body)
        return callee._statements(callee._type(result))

    def _statements(self, result: str) -> Node:
        graph = self.graph
        while True:
            self._accept("const")
            token = self._next()
            if token == "return":
                return graph.cast(self._expression(), result)
            if token == "if":
                self._expect("(")
                condition = self._expression()
                self._expect(")")
                early = self._statements(result) if self.tokens[self.at] == "return" else None
                if early is None:
                    raise FormulaError("an `if` that does not return")
                self._expect(";")
                return graph.cast(graph.select(condition, early, self._statements(result)), result)
            if token == "typedef":
                type = self._type(self._next())
                self.types[self._next()] = type
            elif token in self.types or token in self.variables:
                name = self._next() if token in self.types else token
                type = self.types.get(token) or self.variables[name].type
                self._expect("=")
                self.variables[name] = graph.cast(self._expression(), type)
            else:
                raise FormulaError(f"a statement that starts with {token!r}")
            self._expect(";")
