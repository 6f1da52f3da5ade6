"""`import torch` on a Dask cluster that the session did not start."""

from distributed import Client, Worker, WorkerPlugin

from trepl.session import imports

__all__ = ["prepare"]
__dir__ = __all__.copy


class _ImportTorch(WorkerPlugin):
    name = "trepl"

    def setup(self, worker: Worker) -> None:
        imports.install()


def prepare(client: Client) -> None:
    """Make `import torch` give trepl to your code on the cluster, as it does in a session.

    It holds for workers that join or restart later, and for every client of the cluster.
    """
    # The scheduler unpickles each task too, and so imports the user's modules.
    client.run_on_scheduler(imports.install)  # type: ignore[no-untyped-call]
    client.register_plugin(_ImportTorch())
