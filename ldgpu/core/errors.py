"""The errors that ldgpu raises on purpose."""


class InputError(ValueError):
    """The input is wrong. The message names the cause and, where it can, the fix."""


class UndescribedError(InputError):
    """A file of a known format leaves out something that a description of it can supply."""


class DeviceError(RuntimeError):
    """A GPU is present but failed. ldgpu never answers that by falling back to the CPU."""
