"""`%load_ext trepl`: the display, timings, tracebacks and magics, in an ordinary Python kernel."""

from typing import Any

import trepl_as_torch
from trepl.display.arrays import show_foreign
from trepl.jupyter.cells import CellHooks
from trepl.jupyter.debugger import skip_own_code
from trepl.jupyter.formatting import format_tensors
from trepl.jupyter.inspection import find_class_sources
from trepl.jupyter.magics import register_magics
from trepl.jupyter.output_cache import release_on_oom
from trepl.jupyter.patches import Patches
from trepl_as_torch import pycuda_finder

_patches = Patches()


def load(shell: Any) -> None:
    pycuda_finder.install()
    show_foreign(True)
    _patches.callback(show_foreign, False)
    if getattr(getattr(shell, "kernel", None), "implementation", None) == "trepl":
        return  # It has the rest already.
    _time_cells(shell)
    format_tensors(shell, _patches)
    find_class_sources(_patches)
    skip_own_code(shell, _patches)
    release_on_oom(shell, _patches)
    register_magics(shell, _patches)
    _patches.callback(_switch_back, shell, trepl_as_torch.is_installed())


def unload(shell: Any) -> None:
    _patches.close()


def _switch_back(shell: Any, to_trepl: bool) -> None:
    from trepl.session.switching import SwitchError, switch

    try:
        switch(to_trepl, shell.user_ns)
    except SwitchError as error:
        print(f"`torch` stays as it is: {error}")


def _time_cells(shell: Any) -> None:
    cells = CellHooks(shell, _patches)

    def begin(request: object) -> None:
        if cells.current is None:  # Magics run cells within the cell.
            cells.begin(request)

    def end(result: Any) -> None:
        if cells.current and (result is None or result.info is cells.current.request):
            cells.end()

    for event, listener in {"pre_run_cell": begin, "post_run_cell": end}.items():
        shell.events.register(event, listener)
        _patches.callback(shell.events.unregister, event, listener)
