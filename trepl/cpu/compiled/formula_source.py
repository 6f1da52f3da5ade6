"""The C source that stands in for the interpreter's instructions: see kernels/formula.c."""

from collections.abc import Mapping

from trepl.core.codegen.csource import arithmetic_header, c_type, convert, types_header
from trepl.core.dtypes import dtype, float32
from trepl.cpu.compiled.assembler import PER_ROW, Expression, Layout, Usage, operand_names

_LEVELS = ("UNIFORM", "PER_ROW", "PER_ELEMENT")


def function_name(place: int) -> str:
    return f"formula{place}"


def c_source(
    compute: dtype, layout: Layout, expressions: Mapping[int, tuple[Expression, Usage]]
) -> str:
    stored, levels = [each or compute for each in layout[0]], layout[1]
    names = operand_names(len(stored))
    lines = [
        types_header(),
        f"#define T_IS_FLOAT32 {int(compute is float32)}",
        '#include "math.h"',
        '#include "math_names.h"',
        arithmetic_header(compute),
        *dict.fromkeys(expression.helpers for expression, _ in expressions.values()),
    ]
    for place, (expression, usage) in expressions.items():
        operands = (
            f"X({_LEVELS[levels[k]]}, {names[k]}, {k}, {c_type(stored[k])}, "
            f"{convert('x', stored[k], compute)})"
            for k in usage.operands
        )
        # The text may name an operand on which its value does not depend.
        unread = (f"{name} = 0" for k, name in enumerate(names) if k not in usage.operands)
        lines += [
            f"#define NAME {function_name(place)}",
            f"#define Out {c_type(expression.result)}",
            f"#define RESULT ({{ T {', '.join(('unread', *unread))}; {expression.text}; }})",
            f"#define OUT {len(stored)}",
            f"#define OPERANDS(X) {' '.join(operands)}",
            f"#define HAS_ROWS {int(any(levels[k] == PER_ROW for k in usage.operands))}",
            '#include "formula.c"',
        ]
    return "\n".join([*lines, ""])
