"""The operations that are methods of `Tensor`. `make stubs` writes their types to methods.pyi."""


class TensorMethods:
    """Filled by `registry.op` as the files of ops/ load."""

    __slots__ = ()
