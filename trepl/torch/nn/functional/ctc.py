"""Connectionist temporal classification: the loss of a sequence of unknown alignment."""

from __future__ import annotations

import math
from collections.abc import Sequence

from trepl.core import dtypes, replay
from trepl.engine.dispatch.registry import Replay, unlisted
from trepl.engine.functions import cat, tensor
from trepl.engine.ops.creation.ranges import arange_like
from trepl.engine.rules import checks
from trepl.engine.rules.checks import FLOATS
from trepl.engine.rules.precision import in_float32
from trepl.engine.tensor import Tensor
from trepl.torch.nn.functional.loss import apply_reduction, resolve_reduction
from trepl.torch.nn.functional.padding import padded

Lengths = Tensor | Sequence[int]
_LOG_ZERO = -1e30  # Finite, since the gradient of logsumexp is NaN at -inf.


def _extended_labels(targets: Tensor, lengths: list[int], blank: int) -> Tensor:
    """Each target as a row, with a blank before, between and after its labels."""
    concatenated = targets.ndim == 1
    if concatenated:
        fits = sum(lengths) == len(targets)
    else:
        fits = len(targets) == len(lengths) and max(lengths) <= targets.size(1)
    rule = "target_lengths do not fit"
    checks.require_size(fits and min(lengths) >= 0, rule, targets=targets, target_lengths=lengths)
    labels = targets.new_full((len(lengths), 2 * max(lengths) + 1), blank)
    sequences = targets.split(lengths) if concatenated else targets
    for row, target, length in zip(labels, sequences, lengths, strict=True):
        row[1 : 2 * length : 2] = target[:length]
    return labels


@replay.door
def _advance(log_alpha: Tensor, scores: Tensor, can_skip: Tensor, is_running: Tensor) -> Tensor:
    """A path stays, moves on, or skips the blank between distinct labels."""
    shifted = cat([log_alpha.new_full((len(log_alpha), 2), _LOG_ZERO), log_alpha], 1)
    move, skip = shifted[:, 1:-1], shifted[:, :-2].where(can_skip, _LOG_ZERO)
    return (log_alpha.logaddexp(move).logaddexp(skip) + scores).where(is_running, log_alpha)


def _log_likelihoods(
    emissions: Tensor, labels: Tensor, steps: Tensor, last_states: Tensor
) -> Tensor:
    """The forward algorithm."""
    width = labels.size(1)
    can_skip = labels != padded(labels, {1: (2, 0)}, -1)[:, :width]
    log_alpha = emissions.new_full(labels.shape, _LOG_ZERO)
    log_alpha[:, 0] = 0
    for step, scores in enumerate(emissions.unbind()):
        log_alpha = _advance(log_alpha, scores, can_skip, step < steps)
    states = arange_like(width, labels)
    is_final = (states == last_states) | (states == last_states - 1)
    return log_alpha.where(is_final, _LOG_ZERO).logsumexp(1)


@unlisted(replay=Replay.NEVER)  # The lengths differ from batch to batch, so each step is replayed.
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
    """The negative log-probability of each target under `log_probs`, (steps, batch, classes).

    The targets are padded rows, or concatenated. "mean" first divides by their lengths.
    """
    reduction = resolve_reduction(reduction)
    checks.require_kind(FLOATS, log_probs=log_probs)
    checks.require_rank((2, 3), log_probs=log_probs)
    checks.require_rank((1, 2), targets=targets)
    batched = log_probs if log_probs.ndim == 3 else log_probs.unsqueeze(1)
    steps = checks.integers(input_lengths, "input_lengths")
    lengths = list(checks.integers(target_lengths, "target_lengths"))
    if not len(steps) == len(lengths) == batched.size(1) > 0:
        raise checks.size_mismatch(log_probs=log_probs, input_lengths=steps, target_lengths=lengths)
    rule = f"input_lengths must be 0 to {len(batched)}"
    checks.require_size(0 <= min(steps) <= max(steps) <= len(batched), rule, input_lengths=steps)
    checks.require(
        0 <= blank < batched.size(2), "the blank is no class", blank=blank, log_probs=log_probs
    )
    labels = _extended_labels(targets.to("cpu", dtypes.int64), lengths, blank).to(batched.device)
    emissions = batched.gather(2, labels.expand(len(batched), -1, -1)).clamp_min(_LOG_ZERO)
    steps_column, counts = tensor([steps, lengths], device=batched.device).unsqueeze(2)
    losses = -_log_likelihoods(emissions, labels, steps_column, 2 * counts)
    losses = losses.masked_fill(losses > -_LOG_ZERO / 2, 0 if zero_infinity else math.inf)
    if reduction == "mean":
        losses = losses / counts.squeeze(1).clamp_min(1)
    return apply_reduction(losses.view(log_probs.shape[1:-1]), reduction)
