from .beamforming.beamformer import beamform as beamform
from .beamforming.beamformer import focus as focus
from .core.channel_data import ChannelData as ChannelData
from .core.errors import DeviceError as DeviceError
from .core.errors import InputError as InputError
from .core.grid import Grid as Grid
from .core.grid import SectorGrid as SectorGrid
from .core.images import Images as Images
from .core.probe import Probe as Probe
from .core.regions import Disc as Disc
from .core.regions import Ring as Ring
from .core.transmits import ElementDelays as ElementDelays
from .core.transmits import PlaneWaves as PlaneWaves
from .core.transmits import SyntheticAperture as SyntheticAperture
from .core.transmits import VirtualSources as VirtualSources
from .workflows.loading import load as load

__version__: str
