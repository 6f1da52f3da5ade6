"""What the kernelspec runs."""

import sys

if __name__ == "__main__":
    # The notebook's folder must not hide Jupyter's modules. IPython puts it back once loaded.
    if not sys.flags.safe_path:
        del sys.path[0]

    from ipykernel.kernelapp import IPKernelApp

    from trepl.jupyter.kernel import TreplKernel

    IPKernelApp.launch_instance(kernel_class=TreplKernel)
