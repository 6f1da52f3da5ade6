"""`SummaryWriter`: tensorboardX's, with PyTorch's arguments and folders, for trepl's tensors."""

import functools
import os
import time
from collections.abc import Callable
from typing import Any, NoReturn

import tensorboardX
from tensorboardX.proto.event_pb2 import Event

from trepl.core.pytree import tree_map
from trepl.engine.tensor import Tensor
from trepl.torch.utils.tensorboard import summary
from trepl.torch.utils.tensorboard.file_writer import FileWriter

Step = int | Tensor | None


def _on_arrays(method: Callable[..., None]) -> Callable[..., None]:
    """For a method of tensorboardX's that differs from PyTorch's only in taking arrays."""

    def convert(leaf: object) -> object:
        # `[()]` makes a number of an array that has no dimensions.
        return summary.to_array(leaf)[()] if isinstance(leaf, Tensor) else leaf

    @functools.wraps(method)
    def converted(self: object, *args: Any, **kwargs: Any) -> None:
        method(self, *tree_map(convert, args), **tree_map(convert, kwargs))

    return converted


class SummaryWriter(tensorboardX.SummaryWriter):  # type: ignore[misc]
    """Writes event files into `log_dir`, by default `runs/DATE_HOST` and the `comment`.

    Each `add_*` method takes tensors of any device and dtype, NumPy arrays or numbers. Events are
    written at once, which meets any `max_queue` and `flush_secs`. TensorBoard hides an earlier
    run's events from `purge_step` on.
    """

    def __init__(
        self,
        log_dir: str | os.PathLike[str] | None = None,
        comment: str = "",
        purge_step: int | None = None,
        max_queue: int = 10,
        flush_secs: float = 120,
        filename_suffix: str = "",
    ) -> None:
        super().__init__(log_dir, comment, purge_step, max_queue, flush_secs, filename_suffix)
        self.log_dir = self.logdir

    def _get_file_writer(self) -> FileWriter:
        """Writing after `close` starts a new file."""
        self.file_writer: FileWriter = self._writer_in(os.fspath(self.logdir))
        if self.purge_step is not None:
            self.file_writer.add_event(Event(file_version="brain.Event:2"), self.purge_step)
            self.file_writer.add_event(Event(session_log={"status": "START"}), self.purge_step)
            self.purge_step: int | None = None
        return self.file_writer

    def _writer_in(self, folder: str) -> FileWriter:
        self.all_writers: dict[str, FileWriter] = self.all_writers or {}
        if folder not in self.all_writers:
            self.all_writers[folder] = FileWriter(folder, self._filename_suffix)
        return self.all_writers[folder]

    def get_logdir(self) -> Any:
        return self.log_dir

    def _add(self, content: object, global_step: Step, walltime: float | None = None) -> None:
        self._get_file_writer().add_summary(content, global_step, walltime)

    def add_scalar(
        self,
        tag: str,
        scalar_value: Any,
        global_step: Step = None,
        walltime: float | None = None,
        new_style: bool = False,
        double_precision: bool = False,
    ) -> None:
        """A point of a curve. `new_style` stores a tensor, which may have `double_precision`."""
        self._add(
            summary.scalar(tag, scalar_value, new_style, double_precision), global_step, walltime
        )

    def add_scalars(
        self,
        main_tag: str,
        tag_scalar_dict: dict[str, Any],
        global_step: Step = None,
        walltime: float | None = None,
    ) -> None:
        """A point of each of several curves in one chart. Each is a run, in its own folder."""
        walltime = time.time() if walltime is None else walltime
        for tag, value in tag_scalar_dict.items():
            folder = f"{self.log_dir}/{main_tag.replace('/', '_')}_{tag}"
            self._writer_in(folder).add_summary(
                summary.scalar(main_tag, value), global_step, walltime
            )

    def add_hparams(
        self,
        hparam_dict: dict[str, Any],
        metric_dict: dict[str, Any],
        hparam_domain_discrete: dict[str, list[Any]] | None = None,
        run_name: str | None = None,
        global_step: Step = None,
    ) -> None:
        """A run's settings and the results that they gave, in the folder `run_name`."""
        contents = summary.hparams(hparam_dict, metric_dict, hparam_domain_discrete)
        with SummaryWriter(os.path.join(self.log_dir, run_name or str(time.time()))) as run:
            for content in contents:
                run._add(content, global_step)
            for tag, value in metric_dict.items():
                run.add_scalar(tag, value, global_step)

    def add_tensor(
        self, tag: str, tensor: Any, global_step: Step = None, walltime: float | None = None
    ) -> None:
        self._add(summary.tensor_proto(tag, tensor), global_step, walltime)

    def add_histogram(
        self,
        tag: str,
        values: Any,
        global_step: Step = None,
        bins: Any = "tensorflow",
        walltime: float | None = None,
        max_bins: int | None = None,
    ) -> None:
        """`bins` is "tensorflow", for widths that grow by a tenth, or what NumPy takes."""
        if isinstance(bins, Tensor):
            bins = summary.to_array(bins)
        elif isinstance(bins, str) and bins == "tensorflow":
            bins = self.default_bins
        self._add(summary.histogram(tag, values, bins, max_bins), global_step, walltime)

    def add_image(
        self,
        tag: str,
        img_tensor: Any,
        global_step: Step = None,
        walltime: float | None = None,
        dataformats: str = "CHW",
    ) -> None:
        """An image of floats from 0 to 1, or of uint8. `dataformats` names its dimensions."""
        self._add(summary.image(tag, img_tensor, 1, dataformats), global_step, walltime)

    def add_images(
        self,
        tag: str,
        img_tensor: Any,
        global_step: Step = None,
        walltime: float | None = None,
        dataformats: str = "NCHW",
    ) -> None:
        """A batch of images, as a grid."""
        self.add_image(tag, img_tensor, global_step, walltime, dataformats)

    def add_image_with_boxes(
        self,
        tag: str,
        img_tensor: Any,
        box_tensor: Any,
        global_step: Step = None,
        walltime: float | None = None,
        rescale: float = 1,
        dataformats: str = "CHW",
        labels: str | list[str] | None = None,
    ) -> None:
        """Each row of `box_tensor` is x1, y1, x2, y2."""
        labels = [labels] if isinstance(labels, str) else labels
        content = summary.image_boxes(tag, img_tensor, box_tensor, rescale, dataformats, labels)
        self._add(content, global_step, walltime)

    def add_video(
        self,
        tag: str,
        vid_tensor: Any,
        global_step: Step = None,
        fps: float = 4,
        walltime: float | None = None,
    ) -> None:
        """A batch of clips, of shape (N, T, C, H, W)."""
        self._add(summary.video(tag, vid_tensor, fps), global_step, walltime)

    def add_audio(
        self,
        tag: str,
        snd_tensor: Any,
        global_step: Step = None,
        sample_rate: int = 44100,
        walltime: float | None = None,
    ) -> None:
        """One channel of samples, which are clipped to -1 and 1."""
        self._add(summary.audio(tag, snd_tensor, sample_rate), global_step, walltime)

    def add_graph(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError(
            "SummaryWriter.add_graph: trepl cannot trace a model's graph; use `trepl --pytorch`"
        )

    add_embedding = _on_arrays(tensorboardX.SummaryWriter.add_embedding)
    add_histogram_raw = _on_arrays(tensorboardX.SummaryWriter.add_histogram_raw)
    add_mesh = _on_arrays(tensorboardX.SummaryWriter.add_mesh)
    add_pr_curve = _on_arrays(tensorboardX.SummaryWriter.add_pr_curve)
    add_pr_curve_raw = _on_arrays(tensorboardX.SummaryWriter.add_pr_curve_raw)
