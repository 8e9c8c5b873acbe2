"""The report that sets the reproduction of Abbey 2006 beside the paper."""

from collections import Counter
from collections.abc import Sequence

import pandas as pd

from ldgpu.core.claims import Claim
from ldgpu.observers.maps import SQUARE_MILLIMETRE
from ldgpu.report import observer_figures as figures
from ldgpu.report import observer_reports as reports
from ldgpu.report.page import Block, Claims, Plot, Report, Section, Table
from ldgpu.studies.abbey2006 import PAIRS, Abbey2006

PLOTS = ("pulse", "figure2", "figure3", "figure6", "figure7", "figure8")


def abbey2006_report(result: Abbey2006, claims: Sequence[Claim]) -> Report:
    """Figures 2, 3, 6, 7, 8A and 8B, and each claim beside what was measured."""
    observation = result.observation
    counts, pairs = Counter(claim.outcome for claim in claims), observation.settings["pairs"]
    rough = f" This is a rough run with {pairs:,} pairs, not {PAIRS:,}: close calls may flip."
    human = (
        "The paper's claims about people (Figures 5 and 8C) are not tested, as they need readers. "
        "The command ldgpu observe --reader-study writes a study for them to take."
    )
    return Report(
        title="Abbey et al. 2006, reproduced",
        summary=(
            "Abbey, Zemp, Liu, Lindfors and Insana (Proc. SPIE 6146, 61460O) followed diagnostic "
            "information from tissue to RF data to the envelope image, in five tasks on breast "
            f"lesions. Of {len(claims)} claims tested here, {counts['holds']} held, "
            f"{counts['partly']} held in part and {counts['does not hold']} did not. The paper "
            "omits several parameters, and two of them were chosen to agree with it."
            + (rough if pairs < PAIRS else "")
        ),
        sections=[
            Section(
                "Claims", ["Values are listed in the order of the tasks.", Claims(claims), human]
            ),
            _parameters(result),
            *_figures(result),
        ],
        methods=reports.methods(observation.settings),
        files=reports.observation_files(observation),
    )


def _parameters(result: Abbey2006) -> Section:
    system, task = result.system.settings(), result.tasks[0]
    (rows, columns), (axial, lateral) = system["shape"], system["spacing_m"]
    stated, chosen, agreeing = "the paper", "chosen", "chosen to agree with the paper"
    table = [
        ("Centre frequency", f"{system['center_frequency_hz'] / 1e6:g} MHz", stated),
        ("Bandwidth", f"{system['bandwidth']:.1%} FWHM", stated),
        ("Signal-to-noise ratio", f"{system['snr_db']:g} dB", stated),
        ("Envelope images", "every second row, 256 grey levels", stated),
        ("Channels", "half maxima at 0.02 to 0.32 cycles/pixel", stated),
        ("Meaning of that ratio", "background echo variance over noise variance", agreeing),
        ("Interior variance, tasks 2 to 5", f"{task.interior:g} of the background", agreeing),
        ("Pulse", f"Gaussian, {system['lateral_width_m'] * 1e3:g} mm wide (FWHM)", chosen),
        ("Sound speed", f"{system['sound_speed_m_s']:g} m/s", chosen),
        ("Grid", f"{rows} by {columns}, at {axial * 1e6:.3g} by {lateral * 1e6:.3g} µm", chosen),
        ("Lesion", f"radius {task.radius * 1e3:g} mm, {task.spicules} spicules", chosen),
        ("Grey scale", "linear, white at 3.5 times the background's RMS", chosen),
        ("Operating point", "80% correct, in place of each human score", chosen),
    ]
    return Section(
        "Parameters",
        [
            "The paper gives no grid, lesion size, lesion level or beam width, and its pulse was "
            "measured. Two of the choices below were picked from a scan of values because they "
            "agree best with the paper. Agreement therefore shows that its claims are attainable, "
            "not that its authors' settings were recovered.",
            Table(pd.DataFrame(table, columns=["Parameter", "Value", "Source"])),
            Plot("pulse", figures.system_figure(result.system), "The pulse that was used."),
        ],
    )


def _figures(result: Abbey2006) -> list[Section]:
    observation, tasks, grid = result.observation, result.tasks, result.system.image_grid
    maps = reports.exaggerated(observation, tasks)
    shown = [
        Plot(
            "figure2",
            figures.maps_figure(tasks, maps),
            "Figure 2. Scattering variance in the five tasks, at five times the highest threshold.",
        ),
        Plot(
            "figure3",
            figures.examples_figure(result.examples, grid),
            "Figure 3. Task 3 at an exaggerated contrast of "
            f"{result.example_contrast / SQUARE_MILLIMETRE:.2g} mm², from the same two RF frames "
            "without and with the Wiener filter.",
        ),
    ]
    observers = [
        Plot(
            "figure6",
            figures.channels_figure(observation, tasks, maps[3], grid),
            "Figure 6. Above, the Hotelling observer's five templates for task 4 as in Figure 2. "
            "Below, the filters that make them, and the mix that it learnt in each task near its "
            "threshold, scaled to a peak of 1. The mix matters little at frequencies that a task's "
            "difference map lacks, such as the lowest in task 4.",
        ),
        Plot(
            "figure7",
            figures.curves_figure(observation, tasks),
            f"Figure 7, with the exact object and RF observers added. {reports.CURVES_CAPTION}",
        ),
    ]
    efficiency: list[Block] = [
        Plot(
            "figure8",
            figures.efficiency_figure(observation, tasks),
            f"Figures 8A and 8B, with 95% intervals. {reports.GRID_CAVEAT}",
        ),
        Table(
            reports.thresholds_table(observation, tasks), reports.thresholds_caption(observation)
        ),
    ]
    return [
        Section("Tasks and images", shown),
        Section("Observers", observers),
        Section("Efficiency", efficiency),
    ]
