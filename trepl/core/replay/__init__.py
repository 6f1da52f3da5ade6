"""Record and replay: an operation's Python runs for a signature, and C repeats what it did.

Note [record and replay]. An operation is nearly a pure function of its arguments' metadata. So
the extension flattens each call to a key, and when a key has come a few times, the definition runs
under a recorder. That notes each allocation and launch, and how to build the objects that the call
returned or changed: tensors, views, storages, autograd's nodes. Later calls replay the record.

A record must hold for every call with its key. So whatever a definition reads is one of these:

- in the key: the fields that `describe` lists for each class, the other arguments, and each `Mode`;
- a `Symbol`, which a replay computes anew: offsets, versions, elements, and numbers that vary.
  A branch on one becomes a guard, and a call that fails a guard runs the definition;
- a reason to `refuse`, after which such calls always run the definition. Reading a storage's memory
  refuses by itself, as does a result with an object that the recorder does not know.
"""

from trepl.core.replay.doors import door, suspend_while, suspended
from trepl.core.replay.hooks import (
    current_recorder,
    host_call,
    note_new,
    read_slot,
    recorders,
    refuse,
)
from trepl.core.replay.modes import Mode
from trepl.core.replay.schemas import Field, Reach, describe, describe_constants
from trepl.core.replay.symbols import apply

__all__ = [
    "Field",
    "Mode",
    "Reach",
    "apply",
    "current_recorder",
    "describe",
    "describe_constants",
    "door",
    "host_call",
    "note_new",
    "read_slot",
    "recorders",
    "refuse",
    "suspend_while",
    "suspended",
]
