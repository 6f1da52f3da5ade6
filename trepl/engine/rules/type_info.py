"""`torch.finfo` and `torch.iinfo`."""

from trepl.core import dtypes
from trepl.core.dtypes import Kind, dtype
from trepl.core.errors import TensorTypeError
from trepl.engine.rules.promotion import LARGEST_FLOAT, SIGNIFICANT_BITS
from trepl.engine.tensor.settings import resolve_dtype

# The least normal number, where IEEE 754's rule does not give it.
_UNUSUAL_TINY = {
    dtypes.float8_e4m3fnuz: 2.0**-7,
    dtypes.float8_e5m2fnuz: 2.0**-15,
    dtypes.float8_e8m0fnu: 2.0**-127,
}


class _TypeInfo:
    def __init__(self, element: dtype, kind: Kind) -> None:
        if element._kind is not kind:
            rule = f"expected a dtype of {kind.name.lower()}s"
            raise TensorTypeError(f"{rule}: type is {element}", type(self).__name__)
        self.bits = 8 * element.itemsize
        self.dtype = element._name

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _TypeInfo) and self.dtype == other.dtype

    def __hash__(self) -> int:
        return hash(self.dtype)

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value}" for name, value in vars(self).items())
        return f"{type(self).__name__}({fields})"


class iinfo(_TypeInfo):
    """The `bits`, `min` and `max` of an integer dtype."""

    def __init__(self, type: dtype) -> None:
        element = resolve_dtype(type)
        super().__init__(element, Kind.INTEGER)
        self.min, self.max = dtypes.integer_range(element)


class finfo(_TypeInfo):
    """The `bits`, `min`, `max`, `eps`, `tiny` and `resolution` of a float dtype."""

    def __init__(self, type: dtype | None = None) -> None:
        element = resolve_dtype(type)
        super().__init__(element, Kind.FLOAT)
        precision = SIGNIFICANT_BITS[element]
        self.max = LARGEST_FLOAT[element]
        tiny = _UNUSUAL_TINY.get(element) or 2.0 ** (2 - 2 ** (self.bits - precision - 1))
        self.min = -self.max if element.is_signed else tiny
        self.eps = 2.0 ** (1 - precision)
        self.tiny = self.smallest_normal = tiny
        self.resolution = 10.0 ** -int((precision - 1) * 0.30103)
