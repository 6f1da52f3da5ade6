"""Image files, through Pillow. Floats run from 0 to 1, and bytes from 0 to 255."""

import io
from pathlib import Path
from typing import Any, Literal

import numpy as np
from PIL import Image, UnidentifiedImageError

import trepl as torch
from trepl.core import dtypes
from trepl.engine.tensor import Tensor
from trepl.formats.atomic import replacing
from trepl.lua.api.types import defaults, described
from trepl.lua.errors import ArgError
from trepl.lua.libraries.arguments import Function, checked
from trepl.lua.libraries.image.colour import luminance
from trepl.lua.libraries.image.pixels import planes_of

TypeName = Literal[None, "byte", "float", "double"]

_DTYPES = {"byte": dtypes.uint8, "float": dtypes.float32, "double": dtypes.float64}
# By suffix, Pillow's name for the format and the numbers of channels that it can hold.
_FORMATS = {
    "png": ("PNG", (1, 2, 3, 4)),
    "jpg": ("JPEG", (1, 3)),
    "jpeg": ("JPEG", (1, 3)),
    "ppm": ("PPM", (3,)),
    "pgm": ("PPM", (1,)),
    "bmp": ("BMP", (1, 3)),
}
_READABLE = ("PNG", "JPEG", "PPM", "BMP", "GIF", "WEBP")
# Pillow keeps only the high bytes of 16-bit colour. Told the other byte order, it keeps the low.
_LOW_BYTES = {"RGB;16B": "RGB;16L", "RGBA;16B": "RGBA;16L"}
# Torch7 truncates. Without this, rounding would cost a loaded pixel one level when it is saved.
_ROUNDING_MARGIN = 1e-4


def _open(content: bytes) -> Any:
    return Image.open(io.BytesIO(content), formats=_READABLE)


def _levels(content: bytes) -> np.ndarray[Any, Any]:
    """The pixels as HxWxK, in uint8 or uint16."""
    image = _open(content)
    layout = image.tile[0].args if image.format == "PNG" and image.tile else None
    if layout == "LA;16B":
        raise ValueError("Pillow reads only 8 of the 16 bits of grey with alpha")
    if layout in _LOW_BYTES:
        low = _open(content)
        low.tile = [each._replace(args=_LOW_BYTES[layout]) for each in low.tile]
        return np.asarray(np.array(image, np.uint16) << 8 | np.array(low))
    if image.mode.startswith("I"):
        return np.atleast_3d(np.array(image, np.uint16))
    if image.mode not in ("L", "LA", "RGB", "RGBA"):
        colour = "RGBA" if image.has_transparency_data else "RGB"
        image = image.convert("L" if image.mode == "1" else colour)
    return np.atleast_3d(np.array(image))


def _read(content: bytes, name: str) -> np.ndarray[Any, Any]:
    try:
        return _levels(content)
    except UnidentifiedImageError:
        raise ArgError(f"{name} is damaged, or is none of {', '.join(_READABLE)}") from None
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise ArgError(f"cannot read {name}: {error}") from None


def _with_depth(image: Tensor, depth: int | None) -> Tensor:
    """As in Torch7, colour that is made grey has no dimension for the channel."""
    if depth == 1:
        return luminance(image)[0] if len(image) >= 3 else image[:1]
    if depth == 3:
        return image[:3] if len(image) >= 3 else image[:1].repeat(3, 1, 1)
    return image


def _as_tensor(levels: np.ndarray[Any, Any], depth: int | None, type_name: TypeName) -> Tensor:
    dtype = _DTYPES[type_name] if type_name else defaults.type.dtype
    planes = levels.transpose(2, 0, 1)
    if dtype is dtypes.uint8:
        planes = planes >> 8 if planes.dtype == np.uint16 else planes
        image = torch.tensor(planes.astype(np.uint8, order="C"), device="cpu")
    else:
        whole = torch.tensor(planes.astype(np.float32, order="C"), device="cpu")
        image = whole.to(dtype) * (1 / np.iinfo(levels.dtype).max)
    return _with_depth(image, depth)


def _load(filename: str, depth: int | None = None, tensortype: TypeName = None) -> Tensor:
    return _as_tensor(_read(Path(filename).read_bytes(), filename), depth, tensortype)


def _decompress(tensor: Tensor, depth: int | None = None, tensortype: TypeName = None) -> Tensor:
    if tensor.dtype is not dtypes.uint8:
        raise ArgError(f"expected a file's bytes in a ByteTensor: got {described(tensor)}")
    return _as_tensor(_read(tensor.cpu().numpy().tobytes(), "the tensor"), depth, tensortype)


def _size(filename: str) -> tuple[int, ...]:
    height, width, channels = _read(Path(filename).read_bytes(), filename).shape
    return channels, height, width


def _size_as_tensor(filename: str) -> Tensor:
    return torch.tensor(_size(filename), device="cpu")


def encode(image: Tensor, suffix: str, quality: int = 75) -> bytes:
    """The content of a file."""
    name, channels = _FORMATS[suffix]
    planes = planes_of(image, *channels).cpu()
    if planes.dtype is not dtypes.uint8:
        planes = (planes.double().nan_to_num().clamp(0, 1) * 255 + _ROUNDING_MARGIN).byte()
    pixels = planes.permute(1, 2, 0).squeeze(2).contiguous().numpy()
    Image.fromarray(pixels).save(content := io.BytesIO(), name, quality=quality)
    return content.getvalue()


def _saver(fixed_suffix: str | None) -> Function:
    def save(filename: str, tensor: Tensor) -> None:
        suffix = fixed_suffix or filename.rpartition(".")[2].lower()
        if suffix not in _FORMATS:
            raise ArgError(f"expected a name that ends in {', '.join(_FORMATS)}: got {filename!r}")
        content = encode(tensor, suffix)
        with replacing(filename) as draft:
            draft.write_bytes(content)

    return checked(save)


def _compressor(suffix: str) -> Function:
    def compress(tensor: Tensor, quality: int = 75) -> Tensor:
        return torch.tensor(np.frombuffer(encode(tensor, suffix, quality), np.uint8), device="cpu")

    return checked(compress)


FUNCTIONS: dict[str, Function] = {
    **{f"load{kind}": checked(_load) for kind in ("", "PNG", "JPG", "PPM")},
    **{f"save{kind}": _saver(kind.lower()) for kind in ("", "PNG", "JPG", "PPM", "PGM")},
    **{f"decompress{kind}": checked(_decompress) for kind in ("", "PNG", "JPG")},
    **{f"compress{kind}": _compressor(kind.lower()) for kind in ("PNG", "JPG")},
    **{f"get{kind}size": checked(_size) for kind in ("PNG", "JPG", "PPM")},
    "getSize": checked(_size_as_tensor),
    "is_supported": lambda suffix=None: str(suffix).lower() in _FORMATS,
}
