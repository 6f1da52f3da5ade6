"""Fuses a multiplication into the addition that uses it, as ptxas does when neither says `.rn`."""

from collections import Counter

from trepl.gpu.emulator.ptx import Address, Label, Statement

_FLOATS = {"f16", "f16x2", "bf16", "bf16x2", "f32", "f64"}


def fused(statements: list[Statement | Label]) -> list[Statement | Label]:
    """An operand of the `fma` may be negated, as "-%f1"."""
    if not any(isinstance(each, Statement) and _is_free(each, "mul") for each in statements):
        return statements
    mentions = Counter(n for s in statements if isinstance(s, Statement) for n in _names(s, None))
    result: list[Statement | Label | None] = list(statements)
    products: dict[object, tuple[int, Statement]] = {}
    for position, each in enumerate(statements):
        if isinstance(each, Label):
            products.clear()
            continue
        if _is_free(each, "add") or _is_free(each, "sub"):
            total, left, right = each.operands
            own, other = (left, right) if left in products else (right, left)
            if own in products and products[own][1].modifiers == each.modifiers:
                where, product = products.pop(own)
                _, a, b = product.operands
                if each.opcode == "sub":
                    a, other = (a, _negated(other)) if own is left else (_negated(a), other)
                modifiers, operands = ("rn", *each.modifiers), (total, a, b, other)
                result[position] = each._replace(
                    opcode="fma", modifiers=modifiers, operands=operands
                )
                result[where] = None
        if products:
            written = set(_names(each, 1))
            products = {k: v for k, v in products.items() if written.isdisjoint(v[1].operands)}
        if _is_free(each, "mul") and not each.guard and mentions[str(each.operands[0])] == 2:
            products[each.operands[0]] = position, each
    return [each for each in result if each]


def _is_free(statement: Statement, opcode: str) -> bool:
    if statement.opcode != opcode or len(statement.operands) != 3 or not statement.modifiers:
        return False
    return statement.modifiers[-1] in _FLOATS and statement.modifiers[:-1] in ((), ("ftz",))


def _negated(operand: object) -> str:
    return str(operand)[1:] if str(operand).startswith("-") else f"-{operand}"


def _names(statement: Statement, count: int | None) -> list[str]:
    names: list[str] = []
    for each in statement.operands[:count]:
        names += (
            [each] if isinstance(each, str) else [each.base] if isinstance(each, Address) else each
        )
    return names
