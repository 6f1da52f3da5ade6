"""The `torch` of a trepl session: PyTorch's names over trepl's own engine."""

import importlib as _importlib
import sys as _sys
import typing as _typing
from math import e as e, inf as inf, nan as nan, pi as pi

from trepl.core import import_finder as _finder
from trepl.core.process import lazy as _lazy
from trepl.core.devices import device as device
from trepl.core.dtypes import (
    bfloat16 as bfloat16,
    bool as bool,
    can_cast as can_cast,
    dtype as dtype,
    float8_e4m3fn as float8_e4m3fn,
    float8_e4m3fnuz as float8_e4m3fnuz,
    float8_e5m2 as float8_e5m2,
    float8_e5m2fnuz as float8_e5m2fnuz,
    float8_e8m0fnu as float8_e8m0fnu,
    float16 as float16,
    float32 as float32,
    float64 as float64,
    int8 as int8,
    int16 as int16,
    int32 as int32,
    int64 as int64,
    promote_types as promote_types,
    uint8 as uint8,
    uint16 as uint16,
    uint32 as uint32,
    uint64 as uint64,
)
from trepl.core.errors import (
    DeviceError as DeviceError,
    NonFiniteError as NonFiniteError,
    NoValuesError as NoValuesError,
    OutOfMemoryError as OutOfMemoryError,
    SizeError as SizeError,
    TensorError as TensorError,
    TensorIndexError as TensorIndexError,
    TensorTypeError as TensorTypeError,
    TensorValueError as TensorValueError,
    VerificationError as VerificationError,
)
from trepl.engine.tensor import unsupported as _unsupported
from trepl.engine.functions import *
from trepl.engine.generators import (
    Generator as Generator,
    default_generator as default_generator,
    get_rng_state as get_rng_state,
    initial_seed as initial_seed,
    manual_seed as manual_seed,
    seed as seed,
    set_rng_state as set_rng_state,
)
from trepl.engine.autograd.grad_mode import (
    enable_grad as enable_grad,
    inference_mode as inference_mode,
    is_grad_enabled as is_grad_enabled,
    is_inference_mode_enabled as is_inference_mode_enabled,
    no_grad as no_grad,
    set_grad_enabled as set_grad_enabled,
)
from trepl.engine.tensor.memory_format import (
    channels_last as channels_last,
    channels_last_3d as channels_last_3d,
    contiguous_format as contiguous_format,
    layout as layout,
    memory_format as memory_format,
    preserve_format as preserve_format,
    strided as strided,
)
from trepl.engine.rules.type_info import finfo as finfo, iinfo as iinfo
from trepl.engine.printing.number_format import set_printoptions as set_printoptions
from trepl.engine.ops.protocols.pickling import _rebuild_tensor as _rebuild_tensor
from trepl.engine.ops.shape.storage import UntypedStorage as UntypedStorage
from trepl.engine.tensor.size import Size as Size
from trepl.engine.tensor import Tensor as Tensor
from trepl.torch.torch_version import __version__ as __version__

# That import has bound `torch` here, so `from torch import *` would replace a program's `torch`.
globals().pop("torch", None)
_finder.publish(__name__, list(globals()))

short, int, long = int16, int32, int64
half, float, double = float16, float32, float64
newaxis = None


def load_ipython_extension(shell: object) -> None:
    """What `%load_ext trepl` calls."""
    _importlib.import_module("trepl.jupyter.extension").load(shell)


def unload_ipython_extension(shell: object) -> None:
    """What `%unload_ext trepl` calls."""
    _importlib.import_module("trepl.jupyter.extension").unload(shell)


def _join_session() -> None:
    """In a session's child, trepl.pth has installed the finder alone. This does the rest."""
    if (finder := _sys.modules.get("trepl_as_torch")) and finder.is_installed():
        _importlib.import_module("trepl.session.imports").install()


# Each of these loads at its first use, for a quick start. `__getattr__` reads this block.
if _typing.TYPE_CHECKING:
    from trepl.torch import (
        _C as _C,
        _utils as _utils,
        accelerator as accelerator,
        amp as amp,
        autograd as autograd,
        backends as backends,
        compiler as compiler,
        cuda as cuda,
        distributions as distributions,
        func as func,
        hub as hub,
        library as library,
        linalg as linalg,
        multiprocessing as multiprocessing,
        nn as nn,
        ops as ops,
        optim as optim,
        overrides as overrides,
        random as random,
        return_types as return_types,
        serialization as serialization,
        special as special,
        testing as testing,
        torch_version as torch_version,
        types as types,
        utils as utils,
        version as version,
    )
    from trepl import debug as debug
    from trepl.debug.anomaly import is_anomaly_enabled as is_anomaly_enabled
    from trepl.torch._assertions import (
        _assert as _assert,
        _assert_async as _assert_async,
        _check as _check,
        _check_index as _check_index,
        _check_tensor_all as _check_tensor_all,
        _check_tensor_all_with as _check_tensor_all_with,
        _check_value as _check_value,
        _check_with as _check_with,
    )
    from trepl.torch._utils import get_device_module as get_device_module, typename as typename
    from trepl.torch.func import vmap as vmap
    from trepl.torch.amp import GradScaler as GradScaler
    from trepl.torch.amp.autocast_mode import (
        autocast as autocast,
        get_autocast_cpu_dtype as get_autocast_cpu_dtype,
        get_autocast_dtype as get_autocast_dtype,
        get_autocast_gpu_dtype as get_autocast_gpu_dtype,
        is_autocast_enabled as is_autocast_enabled,
    )
    from trepl.torch.backends.settings import (
        are_deterministic_algorithms_enabled as are_deterministic_algorithms_enabled,
        get_float32_matmul_precision as get_float32_matmul_precision,
        get_num_interop_threads as get_num_interop_threads,
        is_deterministic_algorithms_warn_only_enabled as is_deterministic_algorithms_warn_only_enabled,  # noqa: E501
        set_float32_matmul_precision as set_float32_matmul_precision,
        set_num_interop_threads as set_num_interop_threads,
        use_deterministic_algorithms as use_deterministic_algorithms,
    )
    from trepl.torch.nn.functional import (
        adaptive_avg_pool1d as adaptive_avg_pool1d,
        avg_pool1d as avg_pool1d,
        channel_shuffle as channel_shuffle,
        conv1d as conv1d,
        conv2d as conv2d,
        conv3d as conv3d,
        conv_transpose1d as conv_transpose1d,
        conv_transpose2d as conv_transpose2d,
        conv_transpose3d as conv_transpose3d,
        cosine_similarity as cosine_similarity,
        group_norm as group_norm,
        hardshrink as hardshrink,
        layer_norm as layer_norm,
        pairwise_distance as pairwise_distance,
        pixel_shuffle as pixel_shuffle,
        pixel_unshuffle as pixel_unshuffle,
        prelu as prelu,
        rms_norm as rms_norm,
    )
    from trepl.torch.compiler import compile as compile
    from trepl.display.images import show as show
    from trepl.engine.dispatch.fusion import fuse as fuse
    from trepl.torch.serialization import load as load, save as save
else:

    def __getattr__(name: str) -> object:
        source = _lazy.deferred_imports(__file__).get(name)
        if source in ("trepl", "trepl.torch"):  # A submodule.
            return globals().setdefault(name, _lazy.import_module(f"{__name__}.{name}"))
        if source:
            module = _lazy.import_module(_finder.public_name(source))
            return _finder.export(getattr(module, name), name, __name__)
        if name == "torch":  # As in PyTorch. `import trepl.torch.nn as nn` needs it too.
            return _importlib.import_module(__name__)
        if name.startswith("_foreach_") and hasattr(_lazy.import_module("trepl._foreach"), name):
            return getattr(_lazy.import_module("trepl._foreach"), name)
        return _unsupported.module_getattr(__name__)(name)

    def __dir__() -> list[str]:
        # Importing a private module binds it here too.
        own = [name for name, value in globals().items() if type(value) is not type(_importlib)]
        return [*own, *_lazy.deferred_imports(__file__)]


_join_session()
