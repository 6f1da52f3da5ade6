"""Connectionist temporal classification: the loss of a sequence whose timing is unknown."""

from __future__ import annotations

import math
from collections.abc import Sequence

from trepl.core import dtypes
from trepl.engine.dispatch.registry import unlisted
from trepl.engine.functions import stack, tensor
from trepl.engine.ops.creation.ranges import arange_like
from trepl.engine.rules import checks
from trepl.engine.rules.checks import FLOATS
from trepl.engine.rules.precision import in_float32
from trepl.engine.tensor import Tensor
from trepl.torch.nn.functional.loss import reduced
from trepl.torch.nn.functional.padding import padded

Lengths = Tensor | Sequence[int]
_IMPOSSIBLE = -1e30  # Stands for log(0), at which the gradient of logsumexp is NaN.


def _labels(targets: Tensor, lengths: list[int], blank: int) -> Tensor:
    """Each target as a row, with a blank before, between and after its labels."""
    joined = targets.ndim == 1
    if joined:
        fits = sum(lengths) == len(targets)
    else:
        fits = len(targets) == len(lengths) and max(lengths) <= targets.size(1)
    checks.require_size(
        fits and min(lengths) >= 0,
        "target_lengths do not fit",
        targets=targets,
        target_lengths=lengths,
    )
    labels = targets.new_full((len(lengths), 2 * max(lengths) + 1), blank)
    for row, target, length in zip(
        labels, targets.split(lengths) if joined else targets, lengths, strict=True
    ):
        row[1 : 2 * length : 2] = target[:length]
    return labels


def _log_likelihoods(emitted: Tensor, labels: Tensor, steps: Tensor, lasts: Tensor) -> Tensor:
    """The forward algorithm. A path stays, moves on, or skips the blank between unlike labels."""
    width = labels.size(1)
    skips = labels != padded(labels, {1: (2, 0)}, -1)[:, :width]
    paths = emitted.new_full(labels.shape, _IMPOSSIBLE)
    paths[:, 0] = 0
    for step, scores in enumerate(emitted.unbind()):
        behind = padded(paths, {1: (2, 0)}, _IMPOSSIBLE)
        ways = stack([paths, behind[:, 1:-1], behind[:, :-2].where(skips, _IMPOSSIBLE)])
        paths = (ways.logsumexp(0) + scores).where(step < steps, paths)
    ends = arange_like(width, labels)
    return paths.where((ends == lasts) | (ends == lasts - 1), _IMPOSSIBLE).logsumexp(1)


@unlisted()
@in_float32
def ctc_loss(
    log_probs: Tensor,
    targets: Tensor,
    input_lengths: Lengths,
    target_lengths: Lengths,
    blank: int = 0,
    reduction: str = "mean",
    zero_infinity: bool = False,
) -> Tensor:
    """Minus the log-probability of each target under `log_probs`, (steps, batch, classes).

    The targets are padded rows, or lie end to end. "mean" first divides by their lengths.
    """
    checks.one_of(("none", "mean", "sum"), reduction=reduction)
    checks.require_kind(FLOATS, log_probs=log_probs)
    checks.require_rank((2, 3), log_probs=log_probs)
    checks.require_rank((1, 2), targets=targets)
    logs = log_probs if log_probs.ndim == 3 else log_probs.unsqueeze(1)
    steps = checks.integers(input_lengths, "input_lengths")
    lengths = list(checks.integers(target_lengths, "target_lengths"))
    if not len(steps) == len(lengths) == logs.size(1) > 0:
        raise checks.size_mismatch(log_probs=log_probs, input_lengths=steps, target_lengths=lengths)
    rule = f"input_lengths must be 0 to {len(logs)}"
    checks.require_size(0 <= min(steps) <= max(steps) <= len(logs), rule, input_lengths=steps)
    checks.require(
        0 <= blank < logs.size(2), "the blank is no class", blank=blank, log_probs=log_probs
    )
    labels = _labels(targets.to("cpu", dtypes.int64), lengths, blank).to(logs.device)
    emitted = logs.gather(2, labels.expand(len(logs), -1, -1)).clamp_min(_IMPOSSIBLE)
    steps_column, counts = tensor([steps, lengths], device=logs.device).unsqueeze(2)
    losses = -_log_likelihoods(emitted, labels, steps_column, 2 * counts)
    losses = losses.masked_fill(losses > -_IMPOSSIBLE / 2, 0 if zero_infinity else math.inf)
    if reduction == "mean":
        losses = losses / counts.squeeze(1).clamp_min(1)
    return reduced(losses.view(log_probs.shape[1:-1]), reduction)
