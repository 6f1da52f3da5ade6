"""Values as TensorBoard's protocol buffers, where tensorboardX's would differ from PyTorch's."""

import io
import wave
from typing import Any

import numpy as np
from tensorboardX import summary as base
from tensorboardX.proto.plugin_hparams_pb2 import HParamsPluginData
from tensorboardX.proto.summary_pb2 import Summary
from tensorboardX.utils import convert_to_HWC

from trepl.core import dtypes
from trepl.core.arrays import Array
from trepl.engine.tensor import Tensor

# A dtype's name in TensorBoard, and the field that holds its elements.
_ELEMENTS = {
    "float32": ("DT_FLOAT", "float_val"),
    "float64": ("DT_DOUBLE", "double_val"),
    "int64": ("DT_INT64", "int64_val"),
    "bool": ("DT_BOOL", "bool_val"),
    "uint32": ("DT_UINT32", "uint32_val"),
    "uint64": ("DT_UINT64", "uint64_val"),
} | {
    name: (f"DT_{name.upper()}", "int_val")
    for name in ("uint8", "uint16", "int8", "int16", "int32")
}


def to_array(value: Any) -> Array:
    """From any device. Floats that are narrower than float32 become that."""
    if isinstance(value, Tensor):
        is_narrow = value.is_floating_point() and value.dtype is not dtypes.float64
        return (value.float() if is_narrow else value).numpy(force=True)
    return np.asarray(value)


def _summary(tag: str, plugin: str | None = None, **content: Any) -> Any:
    """The tag stays as it is given. tensorboardX would replace its spaces and signs."""
    metadata = plugin and {"plugin_data": {"plugin_name": plugin}}
    return Summary(value=[{"tag": tag, "metadata": metadata, **content}])


def _number(name: str, value: Any) -> float:
    array = to_array(value)
    if array.size != 1 or array.dtype.kind not in "biuf":
        raise ValueError(f"{name!r} must be one number, not {array.size} of {array.dtype}")
    return float(array.item())


def scalar(name: str, tensor: Any, new_style: bool = False, double_precision: bool = False) -> Any:
    number = _number(name, tensor)
    if not new_style:
        return _summary(name, simple_value=number)
    dtype, field = _ELEMENTS["float64" if double_precision else "float32"]
    return _summary(name, "scalars", tensor={"dtype": dtype, field: [number]})


def tensor_proto(tag: str, tensor: Any) -> Any:
    array = to_array(tensor)
    if array.dtype.name not in _ELEMENTS:
        raise ValueError(f"{tag!r} has a dtype that TensorBoard lacks: {array.dtype}")
    dtype, field = _ELEMENTS[array.dtype.name]
    shape = {"dim": [{"size": size} for size in array.shape]}
    content = {"dtype": dtype, "tensor_shape": shape, field: array.ravel().tolist()}
    return _summary(tag, "tensor", tensor=content)


def histogram(name: str, values: Any, bins: Any, max_bins: int | None = None) -> Any:
    return _summary(name, histo=base.make_histogram(to_array(values).astype(float), bins, max_bins))


def _pixels(images: Any, dataformats: str) -> Array:
    """One image, in HWC. Values beyond 0 to 1 are clipped, where tensorboardX would wrap them."""
    pixels: Array = convert_to_HWC(to_array(images), dataformats)
    if pixels.dtype == np.uint8:
        return pixels
    return (pixels.astype(np.float32) * 255).clip(0, 255).astype(np.uint8)


def image(tag: str, tensor: Any, rescale: float = 1, dataformats: str = "NCHW") -> Any:
    return _summary(tag, image=base.make_image(_pixels(tensor, dataformats), rescale))


def image_boxes(
    tag: str,
    tensor_image: Any,
    tensor_boxes: Any,
    rescale: float = 1,
    dataformats: str = "CHW",
    labels: list[str] | None = None,
) -> Any:
    pixels, boxes = _pixels(tensor_image, dataformats), to_array(tensor_boxes)
    if labels is not None and len(labels) != len(boxes):
        raise ValueError(f"there are {len(labels)} labels for {len(boxes)} boxes")
    return _summary(tag, image=base.make_image(pixels, rescale, boxes, labels))


def video(tag: str, tensor: Any, fps: float = 4) -> Any:
    """A GIF, with the batch's clips side by side."""
    from PIL import Image

    clips = to_array(tensor)
    if clips.ndim != 5:
        raise ValueError(f"the video {tag!r} must be (N, T, C, H, W), not {clips.shape}")
    first, *rest = (Image.fromarray(_pixels(frame, "NCHW")) for frame in clips.swapaxes(0, 1))
    first.save(
        gif := io.BytesIO(), "GIF", append_images=rest, save_all=True, duration=1000 / fps, loop=0
    )
    size = {"height": first.height, "width": first.width, "colorspace": len(first.getbands())}
    return _summary(tag, image={**size, "encoded_image_string": gif.getvalue()})


def audio(tag: str, tensor: Any, sample_rate: int = 44100) -> Any:
    samples = to_array(tensor).squeeze()
    if samples.ndim != 1:
        raise ValueError(f"the sound {tag!r} must have one channel, not the shape {samples.shape}")
    with wave.open(wav := io.BytesIO(), "wb") as file:
        file.setparams((1, 2, sample_rate, len(samples), "NONE", "not compressed"))
        file.writeframes((samples.clip(-1, 1) * 32767).astype(np.int16).tobytes())
    form = {"sample_rate": sample_rate, "num_channels": 1, "length_frames": len(samples)}
    content = {"content_type": "audio/wav", "encoded_audio_string": wav.getvalue()}
    return _summary(tag, audio=form | content)


def hparams(
    hparam_dict: dict[str, Any],
    metric_dict: dict[str, Any],
    hparam_domain_discrete: dict[str, list[Any]] | None = None,
) -> tuple[Any, Any, Any]:
    """The summaries of an experiment, of a run's start and of its end."""
    settings = {
        name: value if value is None or isinstance(value, str | bool) else _number(name, value)
        for name, value in hparam_dict.items()
    }
    experiment, start, end = base.hparams(settings, metric_dict)
    plugin = experiment.value[0].metadata.plugin_data
    content = HParamsPluginData.FromString(plugin.content)
    infos = {info.name: info for info in content.experiment.hparam_infos}
    for name, domain in (hparam_domain_discrete or {}).items():
        if name not in infos:
            raise ValueError(f"hparam_domain_discrete has {name!r}, which hparam_dict lacks")
        infos[name].domain_discrete.extend(domain)
    plugin.content = content.SerializeToString()
    return experiment, start, end
