"""The claims of Abbey 2006 about model observers, each judged by a stated rule."""

import numpy as np
import pandas as pd

from ldgpu.core.claims import Claim, outcome_of
from ldgpu.observers.cascade import Observation
from ldgpu.observers.chain import PROCESSINGS
from ldgpu.observers.envelope import CHANNELS
from ldgpu.studies.abbey2006 import BOUNDARY_TASKS, LARGE_AREA_TASKS, Abbey2006

_ALIKE = 1.25  # the largest ratio between efficiencies that are "about equal"
_LARGE, _BOUNDARY = list(LARGE_AREA_TASKS), list(BOUNDARY_TASKS)


def claims(result: Abbey2006) -> list[Claim]:
    """Each claim beside what `result` measured."""
    return [*_rf_claims(result), *_wiener_claims(result), *_observer_claims(result)]


def _rf_claims(result: Abbey2006) -> list[Claim]:
    rf = _efficiency(result.observation, "rf")
    drop = rf[_LARGE].mean() / rf[_BOUNDARY]
    change = _efficiency(result.coarse, "rf") / rf
    return [
        Claim(
            "RF data keep 10% to 40% of the object's information in the large-area tasks, 1 and 5.",
            f"{_listed(rf[_LARGE], '.1%')}.",
            outcome_of(rf[_LARGE].between(0.1, 0.4)),
        ),
        Claim(
            "They keep about 1% in the boundary tasks, 2 to 4, an order of magnitude less.",
            f"{_listed(rf[_BOUNDARY], '.1%')}, which is {drop.min():.1f} to {drop.max():.1f} times "
            "less than the large-area tasks' mean. Taken as 0.5% to 2%.",
            outcome_of(rf[_BOUNDARY].between(0.005, 0.02)),
        ),
        Claim(
            "How finely the object is sampled affects all tasks about equally (an assumption).",
            f"Pixels twice as wide multiply RF efficiency by {_listed(change, '.1f')}. Taken as "
            f"all within a factor of {_ALIKE}.",
            outcome_of([change.max() / change.min() < _ALIKE]),
        ),
    ]


def _wiener_claims(result: Abbey2006) -> list[Claim]:
    standard, wiener = (_efficiency(result.observation, "hotelling", p) for p in PROCESSINGS)
    gain = wiener / standard
    first_four = gain[[1, *_BOUNDARY]]
    return [
        Claim(
            "Forming the standard envelope image loses much of what the RF data hold.",
            f"The Hotelling observer keeps {_listed(standard, '.1%')}. Taken as under half.",
            outcome_of(standard < 0.5),
        ),
        Claim(
            "The Wiener filter raises envelope efficiency by factors from 4 to over 10 in tasks "
            "1 to 4.",
            f"{_listed(first_four, '.1f')}. Taken as all over 4, and one over 10.",
            outcome_of([first_four.min() > 4, first_four.max() > 10]),
        ),
        Claim(
            "That gain is absent in task 5, where the two efficiencies are about equal.",
            f"The factor is {gain[5]:.2f}. Taken as under half of every other task's, and "
            f"under {_ALIKE}.",
            outcome_of([gain[5] < first_four.min() / 2, 1 / _ALIKE < gain[5] < _ALIKE]),
        ),
    ]


def _observer_claims(result: Abbey2006) -> list[Claim]:
    observation, losses = result.observation, result.display_losses
    standard, wiener = (
        _efficiency(observation, "hotelling", p) / _efficiency(observation, "smith_wagner", p)
        for p in PROCESSINGS
    )
    lows = [_low_frequency_use(observation, processing) for processing in PROCESSINGS]
    rounding = (losses["quantization"] - 1).abs().max()
    shortfall, explained = 1 - wiener[_BOUNDARY], 1 - losses.prod(axis=1)
    return [
        Claim(
            "On standard images, Hotelling beats Smith-Wagner in the boundary tasks.",
            f"The ratio of their efficiencies is {_listed(standard[_BOUNDARY])}.",
            outcome_of(standard[_BOUNDARY] > 1),
        ),
        Claim(
            "On Wiener-filtered images, Smith-Wagner beats Hotelling in those tasks.",
            f"The same ratio is {_listed(wiener[_BOUNDARY])}.",
            outcome_of(wiener[_BOUNDARY] < 1),
        ),
        Claim(
            "That reversal may come from decimation or from quantization.",
            f"Decimation leaves Smith-Wagner {_listed(losses['decimation'], '.0%')} of its "
            f"efficiency. Quantization changes it by {rounding:.1%} "
            "at most. Taken as the two explaining half of Hotelling's shortfall or more.",
            outcome_of((shortfall > 0) & (explained >= shortfall / 2)),
        ),
        Claim(
            "The two observers match closely in tasks 1 and 5.",
            f"The ratio is {_listed(standard[_LARGE])} on standard images, and "
            f"{_listed(wiener[_LARGE])} on Wiener-filtered ones. Taken as within {_ALIKE}.",
            outcome_of(pd.concat([standard[_LARGE], wiener[_LARGE]]).between(1 / _ALIKE, _ALIKE)),
        ),
        Claim(
            "Hotelling makes more use of low frequencies on Wiener-filtered images.",
            f"Its mean response below 0.04 cycles a pixel, relative to its peak, is "
            f"{_listed(lows[1])}, against {_listed(lows[0])} on standard images.",
            outcome_of(lows[1] > lows[0]),
        ),
    ]


def _efficiency(observation: Observation, observer: str, processing: str = "") -> pd.Series:
    """By task."""
    table = observation.thresholds()
    rows = table[(table["observer"] == observer) & (table["processing"] == processing)]
    return rows.set_index("task")["efficiency"]


def _low_frequency_use(observation: Observation, processing: str) -> pd.Series:
    frequency = np.linspace(0, 2 * CHANNELS[-1], 641)
    use = {}
    for task in sorted(_LARGE + _BOUNDARY):
        response = observation.channel_response(task, processing, frequency)
        use[task] = response[frequency <= CHANNELS[1]].mean()
    return pd.Series(use)


def _listed(by_task: pd.Series, number_format: str = ".2f") -> str:
    """Such as "0.91, 0.89 and 0.92"."""
    values = [format(value, number_format) for value in by_task]
    return f"{', '.join(values[:-1])} and {values[-1]}"
