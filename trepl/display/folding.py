"""Which frames a traceback leaves out. Those of the user and of other libraries all stay."""

import linecache
from types import FrameType

from trepl.core.errors import TensorError
from trepl.display.user_frames import Origin, is_trepls, origin_of

# How PyTorch enters a debug mode, and how the mode goes on to the operation.
_AROUND_A_MODE = ("torch.overrides", "torch._ops")


def without_frontend(frames: list[FrameType]) -> list[int]:
    """The depths of the frames that would also be there without a front and its debug modes."""
    is_front = [origin_of(frame) is Origin.FRONTEND for frame in frames]
    depths: list[int] = []
    for depth, frame in enumerate(frames):
        beside_front = any(is_front[max(depth - 1, 0) : depth + 2])
        if not (is_front[depth] or (beside_front and _module_of(frame) in _AROUND_A_MODE)):
            depths.append(depth)
        elif frame.f_code.co_name == "handle_torch_function" and depth - 1 in depths[-1:]:
            # The function that called this has only handed over, and the mode calls it again.
            depths = depths[:-1] if _module_of(frames[depth - 1]).startswith("torch.") else depths
    return depths


def _module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def plumbing(frames: list[FrameType], lines: list[int | None], error: BaseException) -> list[int]:
    """The depths of trepl's frames, except for the layers, the operation and what the user called.

    The last frame stays too unless it raised on purpose, since it may show a fault of trepl's.
    """
    own = {depth: frame for depth, frame in enumerate(frames) if is_trepls(frame)}
    if not own:
        return []
    kept = {depth for depth in own if _is_public(own[depth], is_entry=depth - 1 not in own)}
    if isinstance(error, TensorError):
        outermost = {frame.f_code.co_name: depth for depth, frame in reversed(own.items())}
        # A definition such as `_sum` has an underscore, so as not to hide a builtin.
        kept.add(outermost.get(error._operation, outermost.get(f"_{error._operation}", -1)))
    last = linecache.getline(frames[-1].f_code.co_filename, lines[-1] or 0)
    if not (isinstance(error, TensorError) or last.lstrip().startswith("raise ")):
        kept.add(len(frames) - 1)
    return [depth for depth in own if depth not in kept]


def _is_public(frame: FrameType, is_entry: bool) -> bool:
    """A layer's `forward`, or a method such as `DataLoader.__next__` where trepl was entered."""
    owner, _, method = frame.f_code.co_qualname.partition(".")
    if _module_of(frame).startswith("trepl.engine."):
        return False
    is_named = not (method or owner).startswith("_") or method in (
        "__init__",
        "__iter__",
        "__next__",
    )
    return method == "forward" or (is_entry and is_named and "<" not in method)
