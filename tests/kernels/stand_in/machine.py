"""The pretended machine: two GPUs, their streams, and counts of what crosses to and from them."""

import threading
from dataclasses import dataclass, field
from types import SimpleNamespace

GPU_COUNT = 2
TOTAL_BYTES = 16 << 30
PROPERTIES = {  # of the oldest GPUs that are supported
    "name": b"Emulated GPU",
    "major": 7,
    "minor": 5,
    "multiProcessorCount": 4,
    "warpSize": 32,
    "maxThreadsPerBlock": 1024,
    "maxThreadsPerMultiProcessor": 1024,
    "regsPerBlock": 64 << 10,
    "sharedMemPerBlock": 48 << 10,
    "sharedMemPerBlockOptin": 64 << 10,
    "sharedMemPerMultiprocessor": 64 << 10,
    "l2CacheSize": 4 << 20,
    "totalGlobalMem": TOTAL_BYTES,
}


@dataclass
class Counters:
    """What the host asked of the GPUs.

    Attributes:
        synchronizations: Times that the host waited, which includes every blocking download.
        launches: Of raw kernels, whose names are in `kernels`.
        largest_array: Bytes of the largest array on a GPU.
        stream_calls: The names of the calls on streams and events, in order.
    """

    uploads: int = 0
    uploaded_bytes: int = 0
    downloads: int = 0
    downloaded_bytes: int = 0
    synchronizations: int = 0
    launches: int = 0
    largest_array: int = 0
    kernels: list = field(default_factory=list)
    stream_calls: list = field(default_factory=list)

    def reset(self):
        self.__init__()


class _Current(threading.local):
    """Each host thread has its own stacks, and starts on GPU 0."""

    def __init__(self):
        self.devices = [0]
        self.streams = []


class Machine:
    """There is one, as there is one CUDA runtime in a process. Each test resets it."""

    def __init__(self):
        self.counters = Counters()
        self.reset()

    def reset(self):
        self.counters.reset()
        self.free_bytes = TOTAL_BYTES // 2
        self.current = _Current()


MACHINE = Machine()
COUNTERS = MACHINE.counters


class Device:
    def __init__(self, device=None):
        self.id = MACHINE.current.devices[-1] if device is None else int(device)

    def __int__(self):
        return self.id

    def __eq__(self, other):
        return isinstance(other, Device) and other.id == self.id

    def __hash__(self):
        return self.id

    def __enter__(self):
        MACHINE.current.devices.append(_existing(self.id))
        return self

    def __exit__(self, *_):
        MACHINE.current.devices.pop()

    def use(self):
        MACHINE.current.devices[-1] = _existing(self.id)
        return self

    def synchronize(self):
        COUNTERS.synchronizations += 1

    @property
    def mem_info(self):
        return MACHINE.free_bytes, TOTAL_BYTES

    @property
    def compute_capability(self):
        return f"{PROPERTIES['major']}{PROPERTIES['minor']}"

    @property
    def attributes(self):
        return {
            "MultiProcessorCount": PROPERTIES["multiProcessorCount"],
            "MaxThreadsPerBlock": PROPERTIES["maxThreadsPerBlock"],
            "MaxSharedMemoryPerBlock": PROPERTIES["sharedMemPerBlock"],
            "MaxSharedMemoryPerBlockOptin": PROPERTIES["sharedMemPerBlockOptin"],
            "L2CacheSize": PROPERTIES["l2CacheSize"],
        }


class Event:
    done = True

    def __init__(self, block=False, disable_timing=False, interprocess=False):
        pass

    def record(self, stream=None):
        COUNTERS.stream_calls.append("Event.record")

    def synchronize(self):
        COUNTERS.stream_calls.append("Event.synchronize")
        COUNTERS.synchronizations += 1


class Stream:
    """Work is done when it is asked for, so a stream only records its calls."""

    done = True
    ptr = 0

    def __init__(self, null=False, non_blocking=False, ptds=False, priority=None):
        pass

    def __enter__(self):
        MACHINE.current.streams.append(self)
        return self

    def __exit__(self, *_):
        MACHINE.current.streams.pop()

    def record(self, event=None):
        COUNTERS.stream_calls.append("Stream.record")
        return event or Event()

    def wait_event(self, event):
        if not isinstance(event, Event):
            raise TypeError(f"A stream waits for an Event, not for {event!r}.")
        COUNTERS.stream_calls.append("Stream.wait_event")

    def synchronize(self):
        COUNTERS.stream_calls.append("Stream.synchronize")
        COUNTERS.synchronizations += 1


Stream.null = Stream(null=True)


class CUDARuntimeError(RuntimeError):
    def __init__(self, status):
        super().__init__(f"CUDA's error {status}")
        self.status = status


def _existing(index):
    if not 0 <= index < GPU_COUNT:
        raise CUDARuntimeError(101)  # invalid device ordinal
    return index


def _properties(device):
    _existing(device)
    return dict(PROPERTIES)


def memory_pool():
    """A pool that keeps nothing."""
    return SimpleNamespace(free_bytes=lambda: 0, free_all_blocks=lambda: None)


def cuda_module():
    """``cupy.cuda``."""
    runtime = SimpleNamespace(
        CUDARuntimeError=CUDARuntimeError,
        getDeviceCount=lambda: GPU_COUNT,
        getDevice=lambda: Device().id,
        getDeviceProperties=_properties,
        memGetInfo=lambda: Device().mem_info,
        deviceSynchronize=lambda: Device().synchronize(),
        driverGetVersion=lambda: 13000,
        runtimeGetVersion=lambda: 13000,
    )
    return SimpleNamespace(
        runtime=runtime,
        Device=Device,
        Event=Event,
        Stream=Stream,
        get_current_stream=lambda device_id=-1: (Stream.null, *MACHINE.current.streams)[-1],
    )
