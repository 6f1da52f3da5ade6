"""CUDA's error codes. The driver and the runtime number them alike."""

from enum import IntEnum


class Status(IntEnum):
    """Named as the runtime names them, after `cudaError`."""

    text: str

    def __new__(cls, number: int, text: str = "") -> "Status":
        status = int.__new__(cls, number)
        status._value_, status.text = number, text
        return status

    Success = 0, "no error"
    InvalidValue = 1, "invalid argument"
    MemoryAllocation = 2, "out of memory"
    InitializationError = 3, "initialization error"
    InvalidConfiguration = 9, "invalid configuration argument"
    InvalidPitchValue = 12, "invalid pitch argument"
    InvalidSymbol = 13, "invalid device symbol"
    InvalidMemcpyDirection = 21, "invalid copy direction for memcpy"
    MissingConfiguration = 52, "__global__ function call is not configured"
    InvalidDeviceFunction = 98, "invalid device function"
    NoDevice = 100, "no CUDA-capable device is detected"
    InvalidDevice = 101, "invalid device ordinal"
    InvalidKernelImage = 200, "device kernel image is invalid"
    DeviceUninitialized = 201, "invalid device context"
    NoKernelImageForDevice = 209, "no kernel image is available for execution on the device"
    FileNotFound = 301, "file not found"
    InvalidResourceHandle = 400, "invalid resource handle"
    SymbolNotFound = 500, "named symbol not found"
    NotReady = 600, "device not ready"
    IllegalAddress = 700, "an illegal memory access was encountered"
    Assert = 710, "device-side assert triggered"
    HostMemoryAlreadyRegistered = 712, "part or all of the requested memory range is already mapped"
    HostMemoryNotRegistered = 713, "pointer does not correspond to a registered memory region"
    LaunchFailure = 719, "unspecified launch failure"
    CooperativeLaunchTooLarge = 720, "too many blocks in cooperative launch"
    NotSupported = 801, "operation not supported"
    Unknown = 999, "unknown error"


class Refusal(Exception):
    """A call returns this status, as on a card. Unlike a card, it also says why."""

    def __init__(self, status: Status, reason: str = "") -> None:
        super().__init__(reason)
        self.status = status


def require(condition: object, reason: str, status: Status = Status.InvalidValue) -> None:
    if not condition:
        raise Refusal(status, reason)
