"""Orders a function's basic blocks so that the scheduler brings diverged lanes together again.

It runs the lanes with the lowest counter. So each block goes after all that lead to it, each loop
is kept together, and a loop's last instruction is its only way back.
"""

from __future__ import annotations

import heapq
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import TypeVar

from trepl.gpu.emulator.emitter import Instruction, Register, Unsupported
from trepl.gpu.emulator.library import Form

Node = TypeVar("Node", bound=Hashable)


def components(
    roots: Iterable[Node], successors: Callable[[Node], Iterable[Node]]
) -> list[list[Node]]:
    """The strongly connected ones, each after all that it leads to (Tarjan's algorithm)."""
    found: list[list[Node]] = []
    lowest: dict[Node, float] = {}
    stack: list[Node] = []
    for root in roots:
        if root in lowest:
            continue
        path = [(root, iter(successors(root)), 0)]
        lowest[root] = 0
        stack.append(root)
        while path:
            node, rest, depth = path[-1]
            for other in rest:
                if other not in lowest:
                    lowest[other] = len(stack)
                    path.append((other, iter(successors(other)), len(stack)))
                    stack.append(other)
                    break
                lowest[node] = min(lowest[node], lowest[other])
            else:
                path.pop()
                if lowest[node] == depth:
                    found.append(stack[depth:])
                    lowest.update(dict.fromkeys(stack[depth:], float("inf")))
                    del stack[depth:]
                else:
                    lowest[path[-1][0]] = min(lowest[path[-1][0]], lowest[node])
    return found


@dataclass(eq=False)
class _Block:
    number: int
    body: list[Instruction] = field(default_factory=list)
    branch: Instruction | None = None
    exits: list[_Block] = field(default_factory=list)  # If there are two, the branch's is first.


def ordered(code: list[Instruction | str], true: Register) -> list[Instruction | str]:
    """The code must end with an instruction that does not go on."""
    blocks = _blocks(code, true)
    reachable = {each for group in components(blocks[:1], lambda b: b.exits) for each in group}
    order = _sorted(reachable, blocks[0], None)
    labels = {block: str(position) for position, block in enumerate(order)}
    result: list[Instruction | str] = []
    latest = next(each for each in code if not isinstance(each, str))
    for block, following in zip(order, [*order[1:], None], strict=True):
        result += [labels[block], *block.body]
        latest = block.branch or (block.body[-1] if block.body else latest)
        if len(block.exits) == 2:
            taken, other = block.exits
            if taken is following:
                taken, other, latest = other, taken, replace(latest, negated=not latest.negated)
            result.append(replace(latest, target=labels[taken]))
            rest = [other]
        else:
            rest = block.exits
        if rest and rest[0] is not following:
            jump = Instruction("", [], [], latest.statement, true, form=Form.BRANCH)
            jump.target = labels[rest[0]]
            result.append(jump)
    return result


def _blocks(code: list[Instruction | str], true: Register) -> list[_Block]:
    blocks = [_Block(0), _Block(1)]  # Nothing branches to the first.
    by_label: dict[str, _Block] = {}
    ends = set()
    for each in code:
        if isinstance(each, str):
            if blocks[-1].body:
                blocks.append(_Block(len(blocks)))
            by_label[each] = blocks[-1]
        elif each.form is Form.BRANCH:
            blocks[-1].branch = each
            blocks.append(_Block(len(blocks)))
        else:
            blocks[-1].body.append(each)
            if each.form in (Form.RETURN, Form.EXIT) and each.guard is true:
                ends.add(blocks[-1])
                blocks.append(_Block(len(blocks)))
    for block, following in pairwise(blocks):
        if block.branch:
            if block.branch.target not in by_label:
                raise Unsupported(f"a branch to {block.branch.target}, which is not defined")
            block.exits.append(by_label[block.branch.target])
        if block not in ends and not (block.branch and block.branch.guard is true):
            block.exits.append(following)
    return blocks


def _sorted(blocks: set[_Block], first: _Block, header: _Block | None) -> list[_Block]:
    """Topologically, and otherwise as they were. Ways back to the `header` do not count."""

    def successors(block: _Block) -> list[_Block]:
        return [each for each in block.exits if each in blocks and each is not header]

    groups = components([first], successors)
    group_of = {block: number for number, group in enumerate(groups) for block in group}
    ways_in: list[list[_Block]] = [[] for _ in groups]
    ways_out: list[list[int]] = [[] for _ in groups]
    for block, number in group_of.items():
        for each in successors(block):
            if group_of[each] != number:
                ways_in[group_of[each]].append(each)
                ways_out[number].append(group_of[each])
    waiting = [len(each) for each in ways_in]

    order: list[_Block] = []
    ready = [(0, group_of[first])]
    while ready:
        number = heapq.heappop(ready)[1]
        group = groups[number]
        if len(group) > 1 or group[0] in successors(group[0]):
            order += _loop(set(group), min(ways_in[number], key=lambda each: each.number))
        else:
            order += group
        for other in ways_out[number]:
            waiting[other] -= 1
            if not waiting[other]:
                heapq.heappush(ready, (min(each.number for each in groups[other]), other))
    return order


def _loop(blocks: set[_Block], header: _Block) -> list[_Block]:
    order = _sorted(blocks, header, header)
    latches = [each for each in order if header in each.exits]
    last = order[-1]
    if latches == [last] and not any(each in blocks for each in last.exits if each is not header):
        return order
    latch = _Block(last.number, exits=[header])
    for block in latches:
        block.exits = [latch if each is header else each for each in block.exits]
    return [*order, latch]
