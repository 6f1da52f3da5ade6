"""Names that exist, so that libraries import, and refuse when they are used."""

from abc import ABCMeta
from collections.abc import Iterable
from typing import Any, NoReturn

from trepl.core.errors import refusal_text

_EXCEPTIONS = {"Error": Exception, "Exception": Exception, "Warning": Warning}


class Refusing(ABCMeta):
    """The class of every refusing name. It derives from `ABCMeta` to mix with abstract classes."""

    _stands_for: str
    _refused_because: str

    def __call__(cls, *args: object, **kwargs: object) -> NoReturn:
        is_subclass = "_stands_for" not in vars(cls)
        path = f"{cls.__name__} derives from {cls._stands_for}" if is_subclass else cls._stands_for
        raise NotImplementedError(refusal_text(path, cls._refused_because))

    def __getattr__(cls, name: str) -> NoReturn:
        raise AttributeError(refusal_text(f"{cls._stands_for}.{name}", cls._refused_because))

    def __repr__(cls) -> str:
        return cls._stands_for if "_stands_for" in vars(cls) else super().__repr__()


def refusing_class(module: str, name: str, reason: str, members: Iterable[str] = ()) -> Refusing:
    body: dict[str, Any] = {
        "__module__": module.replace("torch", "trepl", 1),
        "__qualname__": name,
        "__doc__": f"Refused: {reason}.",
        "__new__": Refusing.__call__,  # Pickle makes an instance without calling its class.
        "__class_getitem__": lambda cls, parameters: cls,
        "_stands_for": f"{module}.{name}",
        "_refused_because": reason,
    }
    body |= {member: refusing_class(module, f"{name}.{member}", reason) for member in members}
    bases = tuple(base for suffix, base in _EXCEPTIONS.items() if name.endswith(suffix))
    return Refusing(name.rpartition(".")[2], bases, body)
