"""Finding a step that meets the strong Wolfe conditions, by bracketing it and then zooming in."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

from trepl.engine.tensor import Tensor

_DECREASE, _CURVATURE = 1e-4, 0.9
_LEAST_MOVE = 1e-9


class Trial(NamedTuple):
    """What was found a `step` along the line. `slope` is the gradient's part along it."""

    step: float
    loss: float
    slope: float
    gradient: Tensor


def _cubic_minimum(one: Trial, other: Trial, least: float, most: float) -> float:
    """Where, within bounds, the cubic with both trials' losses and slopes is lowest."""
    left, right = (one, other) if one.step <= other.step else (other, one)
    width = right.step - left.step
    try:
        bend = left.slope + right.slope - 3 * (right.loss - left.loss) / width
        root = math.sqrt(bend * bend - left.slope * right.slope)
        share = (right.slope + root - bend) / (right.slope - left.slope + 2 * root)
    except (ValueError, ZeroDivisionError):  # It has no minimum.
        share = math.nan
    if math.isnan(share):
        return (least + most) / 2
    return min(max(right.step - width * share, least), most)


def strong_wolfe(
    evaluate: Callable[[float], Trial], start: Trial, step: float, reach: float, budget: int
) -> Trial:
    """The best trial, after the first `step` and at most `budget` more.

    `reach` is the most that a step of 1 moves any parameter.
    """

    def too_high(trial: Trial) -> bool:
        return not trial.loss <= start.loss + _DECREASE * trial.step * start.slope

    def flat(trial: Trial) -> bool:
        return abs(trial.slope) <= -_CURVATURE * start.slope

    last, trial, used = start, evaluate(step), 0
    while used < budget:
        if too_high(trial) or (used > 1 and trial.loss >= last.loss):
            break
        if flat(trial):
            return trial
        if trial.slope >= 0:
            break
        bounds = trial.step + (trial.step - last.step) / 100, trial.step * 10
        last, trial, used = trial, evaluate(_cubic_minimum(last, trial, *bounds)), used + 1
    else:
        last = start

    best, other = (trial, last) if trial.loss < last.loss else (last, trial)
    stalling = False
    for _ in range(used, budget):
        least, most = sorted((best.step, other.step))
        if (most - least) * reach < _LEAST_MOVE:
            break
        step, margin = _cubic_minimum(best, other, least, most), (most - least) / 10
        inner = min(max(step, least + margin), most - margin)
        # A step close to an end gains little, so it is not allowed twice running.
        stalling = step != inner and not stalling and least < step < most
        trial = evaluate(step if stalling else inner)
        if too_high(trial) or trial.loss >= best.loss:
            best, other = (trial, best) if trial.loss < best.loss else (best, trial)
        elif flat(trial):
            return trial
        else:
            best, other = trial, best if trial.slope * (other.step - best.step) >= 0 else other
    return best
