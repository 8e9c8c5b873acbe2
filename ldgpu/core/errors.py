"""The errors that ldgpu raises on purpose."""


class InputError(ValueError):
    """The input is wrong. The message names the cause and, where it can, the fix."""


class DeviceError(RuntimeError):
    """A GPU is present but failed. ldgpu never answers that by falling back to the CPU."""
