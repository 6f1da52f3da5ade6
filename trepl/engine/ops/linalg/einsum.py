"""`einsum`, as a chain of matrix products."""

from __future__ import annotations

import re
import string
from collections import Counter
from collections.abc import Sequence
from math import prod
from typing import Any, NamedTuple

from trepl.core.dtypes import promote_types
from trepl.engine.dispatch.registry import function
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor

_TERM = re.compile(r"([a-zA-Z]*)(\.\.\.)?([a-zA-Z]*)")
_LETTERS = string.ascii_uppercase + string.ascii_lowercase

_Label = str | int  # A letter; or a dimension under "...", counted back from its end.


class _Term(NamedTuple):
    tensor: Tensor
    labels: list[_Label]

    def arranged(self, labels: Sequence[_Label]) -> Tensor:
        return self.tensor.permute([self.labels.index(label) for label in labels])

    def summed_to(self, needed: set[_Label]) -> _Term:
        dims = [dim for dim, label in enumerate(self.labels) if label not in needed]
        tensor = self.tensor.sum(dims) if dims else self.tensor
        return _Term(tensor, [label for label in self.labels if label in needed])


def _from_sublists(arguments: Sequence[Any]) -> tuple[str, Sequence[Any]]:
    def letters(sublist: Sequence[Any]) -> str:
        valid = all(each is ... or each in range(len(_LETTERS)) for each in sublist)
        checks.require(valid, "a subscript must lie in [0, 52)", subscripts=sublist)
        return "".join("..." if each is ... else _LETTERS[each] for each in sublist)

    output = f"->{letters(arguments[-1])}" if len(arguments) % 2 else ""
    return ",".join(map(letters, arguments[1::2])) + output, arguments[:-1:2]


def _labels(term: str, ellipsis_dims: int, equation: str) -> list[_Label]:
    parts = _TERM.fullmatch(term)
    checks.require(parts, "a term takes letters and at most one ...", equation=equation)
    assert parts
    return [*parts[1], *(range(-ellipsis_dims, 0) if parts[2] else ()), *parts[3]]


def _diagonals(term: _Term) -> _Term:
    """A label that repeats in one operand takes its diagonal."""
    tensor, labels = term
    for label, count in Counter(labels).items():
        for _ in range(count - 1):
            first = labels.index(label)
            second = labels.index(label, first + 1)
            if tensor.size(first) != tensor.size(second):
                raise checks.size_mismatch(f"subscript {label} repeats", operand=term.tensor)
            tensor = tensor.diagonal(0, first, second)
            labels = [each for dim, each in enumerate(labels) if dim not in (first, second)]
            labels.append(label)
    return _Term(tensor, labels)


def _contract_pair(
    left: _Term, right: _Term, needed: set[_Label], sizes: dict[_Label, int]
) -> _Term:
    left, right = left.summed_to(needed | {*right.labels}), right.summed_to(needed | {*left.labels})
    shared = [label for label in left.labels if label in right.labels]
    batch = [label for label in shared if label in needed]
    inner = [label for label in shared if label not in needed]
    rows = [label for label in left.labels if label not in shared]
    columns = [label for label in right.labels if label not in shared]

    def matrices(term: _Term, *groups: list[_Label]) -> Tensor:
        shape = [prod(sizes[label] for label in group) for group in groups]
        return term.arranged([label for group in groups for label in group]).reshape(shape)

    first, second = matrices(left, batch, rows, inner), matrices(right, batch, inner, columns)
    labels = batch + rows + columns
    if not (first.is_floating_point() or second.is_floating_point()):
        # A sum over one operand's own subscripts has widened its integers.
        common = promote_types(first.dtype, second.dtype)
        first, second = first.to(common), second.to(common)
    product = first @ second if inner else first * second
    return _Term(product.reshape([sizes[label] for label in labels]), labels)


@function()
def einsum(equation: Any, *operands: Any) -> Tensor:
    """Multiply, and sum over the subscripts that the output lacks: `einsum("ij,jk->ik", a, b)`."""
    tensors: Sequence[Any] = operands
    if isinstance(equation, Tensor):
        equation, tensors = _from_sublists((equation, *operands))
    elif len(operands) == 1 and isinstance(operands[0], list | tuple):
        tensors = operands[0]
    checks.require(isinstance(equation, str), "expected an equation", equation=equation)
    named = checks.tensor_list(tensors, "operands")
    checks.same_device(**named)
    inputs, arrow, output = "".join(equation.split()).partition("->")
    texts = inputs.split(",")
    rule = "expected a term for each operand"
    checks.require(len(texts) == len(named), rule, equation=equation, operands=len(named))

    terms = []
    sizes: dict[_Label, int] = {}
    for text, (name, tensor) in zip(texts, named.items(), strict=True):
        labels = _labels(text, tensor.ndim - len(text.replace("...", "")), equation)
        rule = f"the term {text!r} does not fit"
        checks.require_size(len(labels) == tensor.ndim, rule, **{name: tensor})
        terms.append(_diagonals(_Term(tensor, labels)))
        for label, size in zip(labels, tensor.shape, strict=True):
            if sizes.setdefault(label, size) == 1:
                sizes[label] = size
            elif size not in (1, sizes[label]):
                clash = "..." if isinstance(label, int) else label
                raise checks.size_mismatch(f"subscript {clash} has two sizes", **named)

    if not arrow:
        output = "..." + "".join(each for each in _LETTERS if inputs.count(each) == 1)
    wanted = _labels(output, sum(isinstance(label, int) for label in sizes), equation)
    valid = len({*wanted}) == len(wanted) and {*wanted} <= {*sizes}
    rule = "each output subscript must appear once, and in an input"
    checks.require(valid, rule, equation=equation)

    result, *rest = (
        _Term(tensor.expand([sizes[label] for label in labels]), labels) for tensor, labels in terms
    )
    while rest:
        term = rest.pop(0)
        needed = {*wanted}.union(*(later.labels for later in rest))
        result = _contract_pair(result, term, needed, sizes)
    return result.summed_to({*wanted}).arranged(wanted)
