"""Result tables as text."""

import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@")


def csv_text(frame: pd.DataFrame) -> str:
    """The table as CSV, without its index, and with every digit of its numbers.

    A spreadsheet would run text such as ``=A1`` or ``-6 dB`` as a formula, so such text gets a
    leading apostrophe. Negative numbers are left alone.
    """
    safe = frame.astype(object).map(_as_text).rename(columns=_as_text)
    for position, dtype in enumerate(frame.dtypes):
        if pd.api.types.is_numeric_dtype(dtype):  # or float32 and whole numbers would gain digits
            safe.isetitem(position, frame.iloc[:, position])
    # With this line ending, a cell that holds either of its characters is quoted.
    return safe.to_csv(index=False, lineterminator="\r\n")


def _as_text(cell: object) -> object:
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS)
    return f"'{cell}" if is_formula else cell
