"""`on_pytorch.py SITE_PACKAGES SCRIPT...` runs a script on real PyTorch, with those libraries."""

import runpy
import sys

import torch

# PyPI's torchvision is built against CUDA, so its operators do not load beside a CPU build of
# PyTorch. Importing it still needs these two to be declared.
if torch.version.cuda is None and sys.platform == "linux":
    for name in ("nms", "qnms"):
        torch.library.define(f"torchvision::{name}", "(Tensor a, Tensor b, float c) -> Tensor")

_, sys.path[0], *sys.argv = sys.argv
runpy.run_path(sys.argv[0], run_name="__main__")
