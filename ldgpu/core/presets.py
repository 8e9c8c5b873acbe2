"""Commercial probes, as keywords for `Probe.linear` or, where there is a radius, `Probe.convex`.

L12-3v has the figures of Hyun et al. (2022), section IV-A. L11-5v, P4-2v and C5-2v have those that
PyMUST lists. Figures with no such source are marked as assumed.
"""

from typing import Any

PRESETS: dict[str, dict[str, Any]] = {
    "L12-3v": {
        "elements": 128,
        "pitch": 0.2e-3,
        "center_frequency": 8e6,
        "bandwidth": 0.6,
        "element_width": 0.17e-3,
        "element_height": 5e-3,
        "elevation_focus": 20e-3,
        "assumed": ("pitch", "element_width", "element_height"),
    },
    "L11-5v": {
        "elements": 128,
        "pitch": 0.3e-3,
        "center_frequency": 7.6e6,
        "bandwidth": 0.77,
        "element_width": 0.27e-3,
        "element_height": 5e-3,
        "elevation_focus": 18e-3,
    },
    "L7-4": {
        "elements": 128,
        "pitch": 0.298e-3,
        "center_frequency": 5.208e6,
        "bandwidth": 0.6,
        "element_width": 0.25e-3,
        "element_height": 7e-3,
        "elevation_focus": 25e-3,
        "assumed": (
            "pitch",
            "center_frequency",
            "bandwidth",
            "element_width",
            "element_height",
            "elevation_focus",
        ),
    },
    "P4-2v": {
        "elements": 64,
        "pitch": 0.3e-3,
        "center_frequency": 2.72e6,
        "bandwidth": 0.74,
        "element_width": 0.25e-3,
        "element_height": 14e-3,
        "elevation_focus": 60e-3,
    },
    "C5-2v": {
        "elements": 128,
        "pitch": 0.508e-3,
        "radius": 49.57e-3,
        "center_frequency": 3.57e6,
        "bandwidth": 0.79,
        "element_width": 0.46e-3,
        "element_height": 13.5e-3,
        "elevation_focus": 60e-3,
    },
}
