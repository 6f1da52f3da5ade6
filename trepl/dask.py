"""`import torch` on a Dask cluster that the session did not start."""

from distributed import Client, Worker, WorkerPlugin

from trepl.session import imports, switching

__all__ = ["prepare"]
__dir__ = __all__.copy


def _switch() -> None:
    switching.require_no_importers("torch")
    imports.install()


class _ImportTorch(WorkerPlugin):
    name = "trepl"

    def setup(self, worker: Worker) -> None:
        _switch()


def prepare(client: Client) -> None:
    """Make `torch` trepl for all code on the cluster, as it is in a session.

    It holds for workers that join or restart later, and for every client of the cluster.
    It raises if a library there has imported PyTorch already.
    """
    # The scheduler unpickles each task too, and so imports the user's modules.
    client.run_on_scheduler(_switch)  # type: ignore[no-untyped-call]
    client.register_plugin(_ImportTorch())
