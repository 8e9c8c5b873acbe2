"""``ldgpu readers``: the answers of a reader study, marked and set beside the model observers."""

from pathlib import Path
from typing import Annotated

import typer

from ldgpu.cli.options import OutputFolder, Overwrite
from ldgpu.cli.terminal import note, print_table


def readers(
    key: Annotated[Path, typer.Argument(help="The key.json of ldgpu observe --reader-study.")],
    answers: Annotated[list[Path], typer.Argument(help="The file that each reader saved.")],
    output: OutputFolder,
    overwrite: Overwrite = False,
) -> None:
    """Mark a reader study, and complete the efficiency cascade with the human stage."""
    from ldgpu.report.observer_reports import cascade_table
    from ldgpu.workflows.observing import write_reader_results

    page, results = write_reader_results(output, key, answers, overwrite=overwrite)
    for text in results.notes:
        note(text)
    table = cascade_table(results)
    print_table(list(table.columns), table.to_numpy().tolist())
    print(f"\n{results.comparison}\nWrote {page}")
