"""Finds the kernels, variables and structs of CUDA C, by syntax alone.

What their types mean is left to the compiler: see probes.py. So this takes any text, and passes
over what it does not understand.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from typing import NamedTuple

from trepl.gpu.programs.source import code_of

_TOKEN = re.compile(r"^[ \t]*#(?:\\\n|[^\n])*|\w+|::|\S", re.MULTILINE)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_MAX_DEPTH = 100  # Of brackets.
_ATTRIBUTES = {"__attribute__", "__align__", "alignas", "__launch_bounds__", "noexcept"}
_QUALIFIERS = {"const", "volatile", "__restrict__", "__restrict", "__grid_constant__", "struct"}
_TYPE_WORDS = {"bool", "char", "double", "float", "int", "long", "short", "signed", "unsigned"}
_SPACES = {"__constant__", "__device__", "__managed__"}


class Token(NamedTuple):
    """A word, a sign, or a bracket with all that it holds."""

    text: str
    start: int
    end: int
    inside: tuple[Token, ...] = ()
    conditional: bool = False  # It stands between an #if and its #endif.


class Parameter(NamedTuple):
    name: str  # Empty if it has none.
    text: str  # As it was written, without its default.
    type_words: tuple[str, ...]  # Without qualifiers: ("T", "*").
    default: str


@dataclass(frozen=True)
class Declaration:
    path: str  # With its namespaces.
    # Where a directive can mark that the compiler saw it, if that is in doubt.
    marker_at: int | None
    parameters: tuple[Parameter, ...] = ()  # A kernel's, or a struct's fields.
    template: tuple[Parameter, ...] = ()

    @property
    def name(self) -> str:
        return self.path.rpartition(":")[2]


@dataclass
class Declarations:
    kernels: list[Declaration] = field(default_factory=list)
    variables: list[Declaration] = field(default_factory=list)
    structs: list[Declaration] = field(default_factory=list)
    instances: list[tuple[str, str]] = field(default_factory=list)  # A name, and its `<...>`.
    host_functions: list[tuple[int, int]] = field(default_factory=list)  # Their starts and ends.


def declarations_of(text: str) -> Declarations:
    return _Parser(text).found


def shared_in_functions(text: str) -> list[tuple[int, list[str]]]:
    """Where each declaration of __shared__ variables in a function ends, and their names."""
    found = []

    def read(tokens: tuple[Token, ...], is_in_function: bool) -> None:
        statement: list[Token] = []
        for token in _without_attributes(list(tokens)):
            words = _words(statement)
            if token.text == ";" and is_in_function and "__shared__" in words and words[-1] != "{":
                found.append((token.end, _declared_names(statement[words.index("__shared__") :])))
            if token.text == "{":
                is_scope = "namespace" in words[-4:] or words[-1:] == ["extern"]
                read(token.inside, is_in_function or not is_scope)
            statement = [] if token.text == ";" else [*statement, token]

    read(tuple(_token_tree(code_of(text))), False)
    return found


def _token_tree(code: str) -> list[Token]:
    levels: list[list[Token]] = [[]]
    conditions = 0
    for found in _TOKEN.finditer(code):
        text = found[0]
        if directive := re.match(r"\s*#\s*(if|endif|)", text):
            conditions += {"if": 1, "endif": -1, "": 0}[directive[1]]
        elif len(levels) > 1 and text == _CLOSERS[levels[-2][-1].text]:
            inside = tuple(levels.pop())
            levels[-1][-1] = levels[-1][-1]._replace(end=found.end(), inside=inside)
        else:
            levels[-1].append(Token(text, found.start(), found.end(), (), conditions > 0))
            if text in _CLOSERS and len(levels) < _MAX_DEPTH:
                levels.append([])
    return levels[0]


def _words(tokens: list[Token]) -> list[str]:
    return [token.text for token in tokens]


def _before_initializer(tokens: list[Token]) -> list[Token]:
    return list(takewhile(lambda token: token.text != "=", tokens))


def _without_attributes(tokens: list[Token]) -> list[Token]:
    before = ["", *_words(tokens)]
    return [
        token
        for token, previous in zip(tokens, before, strict=False)
        if token.text not in _ATTRIBUTES and not (token.text == "(" and previous in _ATTRIBUTES)
    ]


def _statements(tokens: tuple[Token, ...]) -> Iterator[list[Token]]:
    """Each ends at its `;`, which is left out, or with the braces of a function or a scope."""
    statement: list[Token] = []
    for token in _without_attributes(list(tokens)):
        if token.text != ";":
            statement.append(token)
        if token.text == "{":
            words = _words(_split_template(statement)[1])
            is_function = "(" in words and ("=" not in words or "operator" in words)
            is_function &= not {"struct", "class"} & set(words[-3:])
            if not (is_function or "namespace" in words or words[-2:] == ["extern", "{"]):
                continue
        if token.text in (";", "{") and statement:
            yield statement
            statement = []


def _is_function(statement: list[Token]) -> bool:
    words = _words(_split_template(statement)[1])
    others = {"=", "struct", "class", "union", "enum", "typedef", "static_assert"}
    return "(" in words and not others.intersection(words)


def _split_template(tokens: list[Token]) -> tuple[list[Token], list[Token]]:
    """What stands in the brackets of `template <...>`, and what follows."""
    words, depth = _words(tokens), 0
    start = words.index("template") + 1 if "template" in words else len(words)
    for position in range(start, len(words)):
        depth += {"<": 1, ">": -1}.get(words[position], 0)
        if depth <= 0:
            end = position + (words[position] == ">")
            return tokens[start + 1 : position], tokens[end:]
    return [], tokens


def _items(tokens: list[Token]) -> list[list[Token]]:
    """The parts between commas."""
    items: list[list[Token]] = [[]]
    depth = 0
    for token in tokens:
        if token.text == "," and depth <= 0:
            items.append([])
            continue
        if "=" not in _words(items[-1]):
            depth += {"<": 1, ">": -1}.get(token.text, 0)
        items[-1].append(token)
    return [item for item in items if item]


def _declared_names(statement: list[Token]) -> list[str]:
    """`a` and `b` of `float a[4] = {}, *b`."""
    names = []
    for item in _items(statement):
        head = _words(_before_initializer(item))
        names += [word for word in head if word.isidentifier()][-1:]
    return names


class _Parser:
    def __init__(self, text: str) -> None:
        self._code = code_of(text)
        aliases = re.findall(r"#\s*define\s+(\w+)[ \t][^\n]*\b__global__\b", self._code)
        self._kernel_words = {"__global__", *aliases}
        aliases = re.findall(r"#\s*define\s+(\w+)[ \t][^\n]*\b__device__\b", self._code)
        self._device_words = {"constexpr", "__shared__", *_SPACES, *aliases}
        self.found = Declarations()
        self._read(tuple(_token_tree(self._code)), "")

    def _read(self, tokens: tuple[Token, ...], scope: str) -> None:
        for statement in _statements(tokens):
            words, last = _words(statement), statement[-1]
            if "namespace" in words and last.text == "{":
                name = "".join(words[words.index("namespace") + 1 : -1])
                self._read(last.inside, f"{scope}{name}::" if name else scope)
            elif words[-2:] == ["extern", "{"]:
                self._read(last.inside, scope)
            elif self._kernel_words.intersection(words):
                self._read_kernel(statement, scope)
            elif _is_function(statement) and not self._device_words.intersection(words):
                self.found.host_functions.append((statement[0].start, last.end))
            elif "template" in words:
                continue
            elif _SPACES.intersection(words):
                self._read_variables(statement, scope)
            elif "struct" in words and "{" in words:
                self._read_struct(statement, scope)

    def _read_kernel(self, statement: list[Token], scope: str) -> None:
        template, rest = _split_template(statement)
        is_defined = statement[-1].text == "{"
        head = rest[:-1] if is_defined else rest
        words = _words(head)
        if len(head) < 3 or words[-1] != "(":
            return
        if words[-2] == ">" and "<" in words[1:] and not is_defined:
            start = words.index("<", 1)
            self.found.instances.append((words[start - 1], self._text(head[start + 1 : -2])))
        elif is_defined and words[-2].isidentifier() and (template or rest is statement):
            start = -2
            while len(words) >= 2 - start and words[start - 1] == "::":
                start -= 2
            inside = _without_attributes(list(head[-1].inside))
            parameters = () if _words(inside) == ["void"] else self._parameters(inside)
            path = scope + "".join(words[start:-1])
            declared = Declaration(path, _marker(statement), parameters, self._parameters(template))
            self.found.kernels.append(declared)

    def _read_variables(self, statement: list[Token], scope: str) -> None:
        head = _words(_before_initializer(statement))
        if {"(", "extern", "constexpr", "operator", "__shared__"}.intersection(head):
            return
        for name in _declared_names(statement):
            self.found.variables.append(Declaration(scope + name, _marker(statement[:1])))

    def _read_struct(self, statement: list[Token], scope: str) -> None:
        words = _words(statement)
        body = words.index("{")
        if words[body - 2 : body - 1] == ["struct"]:
            name = words[body - 1]
        elif words[:2] == ["typedef", "struct"] and body == 2 and len(words) == 4:
            name = words[3]
        else:
            return
        fields = []
        for member in _statements(statement[body].inside):
            member_words = set(_words(member))
            if {"private", "protected", "union", "virtual"} & member_words or member[0].conditional:
                return
            if not {"(", "static", "typedef", "using", "enum", "friend"} & member_words:
                if ":" in member_words or (member[-1].text == "{" and "struct" in member_words):
                    return
                text = self._text(member)
                fields += [Parameter(each, text, (), "") for each in _declared_names(member)]
        if fields and name.isidentifier():
            declared = Declaration(scope + name, _marker(statement[:1]), tuple(fields))
            self.found.structs.append(declared)

    def _parameters(self, tokens: list[Token]) -> tuple[Parameter, ...]:
        return tuple(map(self._parameter, _items(tokens)))

    def _parameter(self, tokens: list[Token]) -> Parameter:
        head = _before_initializer(tokens)
        # The name of `float (*rows)[4]` is in brackets.
        flat = [each for token in head for each in (token.inside if token.text == "(" else [token])]
        words = [word for word in _words(flat) if word not in _QUALIFIERS]
        bare = [word for word in words if word != "["]
        is_named = len(bare) > 1 and bare[-1].isidentifier() and bare[-1] not in _TYPE_WORDS
        name = bare[-1] if is_named and bare[-2] != "::" else ""
        type_words = tuple("*" if word == "[" else word for word in words if word != name)
        return Parameter(name, self._text(head), type_words, self._text(tokens[len(head) + 1 :]))

    def _text(self, tokens: list[Token]) -> str:
        return " ".join(self._code[tokens[0].start : tokens[-1].end].split()) if tokens else ""


def _marker(tokens: list[Token]) -> int | None:
    return tokens[-1].start if tokens[-1].conditional else None
