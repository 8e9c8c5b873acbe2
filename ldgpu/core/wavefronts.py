"""One description of every transmitted wave: plane, diverging, focused or from one element."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Wavefronts:
    """A circular wavefront per transmit, in the plane y = 0.

    Attributes:
        origin: (transmit, 2) x and z of a point on the beam's axis, at the probe.
        angle: (transmit,) direction of that axis, from z towards x, in radians.
        curvature: (transmit,) one over the distance from the origin to the focus. It is zero for
            a plane wave and negative for a diverging one.
        lead: (transmit,) path in metres that the wave has covered since time zero, at the origin.
        ends: (transmit, 2) indices of the first and the last element that fire. Where they are
            the same, the wave is spherical about that element, which lies at the origin.
    """

    origin: np.ndarray
    angle: np.ndarray
    curvature: np.ndarray
    lead: np.ndarray
    ends: np.ndarray

    @property
    def single_element(self) -> np.ndarray:
        """(transmit,) whether one element fires alone."""
        return self.ends[:, 0] == self.ends[:, 1]

    def beam_coordinates(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Distances along and across each beam's axis of (n, 3) or (transmit, n, 3) points."""
        x, z = points[..., 0] - self.origin[:, :1], points[..., 2] - self.origin[:, 1:]
        sine, cosine = np.sin(self.angle)[:, None], np.cos(self.angle)[:, None]
        return x * sine + z * cosine, x * cosine - z * sine

    def path_before_focus(self, points: np.ndarray) -> np.ndarray:
        """(transmit, n) path in metres at which each wave passes points near the probe."""
        along, across = self.beam_coordinates(points)
        curvature = self.curvature[:, None]
        # The difference of two distances to the focus, in a form that holds for a plane wave too.
        remaining = np.hypot(1 - curvature * along, curvature * across)
        return self.lead[:, None] + (2 * along - curvature * (along**2 + across**2)) / (
            1 + remaining
        )
