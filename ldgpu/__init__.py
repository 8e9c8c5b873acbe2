"""Ultrasound beamforming and lesion detectability, on the GPU or the CPU.

The public names are listed in ``__init__.pyi``. Each is imported when it is first used.
"""

import lazy_loader

from ldgpu.core.version import VERSION

__version__ = VERSION
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
