"""From files of channel data to files of images, a batch of frames at a time."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from ldgpu.backends.cluster import Cluster, run_jobs
from ldgpu.backends.selection import use_device
from ldgpu.beamforming.beamformer import Job
from ldgpu.beamforming.methods.catalogue import resolve_methods
from ldgpu.beamforming.options import Focusing
from ldgpu.core.errors import InputError
from ldgpu.core.progress import Progress, silent
from ldgpu.io.outputs import PICTURE_SUFFIXES, as_path, check_outputs
from ldgpu.io.saving import DATA_SUFFIXES, OTHER_SUFFIXES, save_batches
from ldgpu.workflows.grids import GridRequest
from ldgpu.workflows.loading import description_files, load, recorded_reading


@dataclass(frozen=True)
class Request:
    """How every file is to be read, beamformed and drawn.

    Attributes:
        reading: The keywords of `load`.
        dynamic_range: Of the picture of the first frame, in decibels.
    """

    methods: Sequence[str] = ("das",)
    grid: GridRequest = field(default_factory=GridRequest)
    focusing: Focusing = field(default_factory=Focusing)
    reading: Mapping[str, Any] = field(default_factory=dict)
    dynamic_range: float = 60.0
    device: str = "auto"
    overwrite: bool = False


@dataclass(frozen=True)
class Task:
    """One file, and where its images and their picture go. Either may be left out."""

    source: Path
    images: Path | None
    picture: Path | None

    @property
    def outputs(self) -> list[Path]:
        return [path for path in (self.images, self.picture) if path]


@dataclass(frozen=True)
class Outcome:
    """What became of a task: a `summary` and the reader's `notes`, or else an `error`."""

    task: Task
    summary: str = ""
    notes: tuple[str, ...] = ()
    error: str = ""


def plan_tasks(sources: Sequence[Path], output: Path, *, picture: bool = True) -> list[Task]:
    """The outputs of each source. `output` is a folder, or a file if it has a file's extension."""
    sources = list({source.resolve(): source for source in map(as_path, sources)}.values())
    output = as_path(output)
    suffix = "" if output.is_dir() else output.suffix.lower()
    if suffix in OTHER_SUFFIXES:
        raise InputError(f"The output {output} must be a folder, or end in .h5, .uff or .png.")
    if suffix in DATA_SUFFIXES + PICTURE_SUFFIXES:
        if len(sources) > 1:
            raise InputError(f"{len(sources)} files need a folder as their output, not {output}.")
        if suffix in PICTURE_SUFFIXES:
            return [Task(sources[0], None, output)]
        return [Task(sources[0], output, output.with_suffix(".png") if picture else None)]
    return [
        Task(source, output / f"{name}.h5", output / f"{name}.png" if picture else None)
        for source, name in zip(sources, _distinct_names(sources), strict=True)
    ]


def beamform_files(
    tasks: Sequence[Task], request: Request, *, cluster: Cluster = None, progress: Progress = silent
) -> Iterator[Outcome]:
    """Do each task in turn. A bad file is reported in its outcome, and stops no other."""
    resolve_methods(request.methods)
    with use_device("cpu" if cluster else request.device):
        inputs = [*(task.source for task in tasks), *request.grid.files]
        outputs = [path for task in tasks for path in task.outputs]
        check_outputs(
            outputs,
            overwrite=request.overwrite,
            inputs=[*inputs, *description_files(request.reading)],
        )
    if cluster:  # whose workers have working folders of their own
        tasks = [Task(*(path and path.absolute() for path in astuple(task))) for task in tasks]
        request = replace(request, **_anchored(request))
    attempt = partial(_attempt, request, silent if cluster else progress)
    for done, outcome in enumerate(run_jobs(attempt, tasks, cluster), start=1):
        if len(tasks) > 1:
            progress("Files", done, len(tasks))
        yield outcome


def beamform_file(task: Task, request: Request, progress: Progress = silent) -> Outcome:
    """Beamform one file, holding one batch of its frames at a time."""
    data = load(task.source, **request.reading)
    data = data if task.images else data.select(frames=0)
    with use_device(request.device) as device:
        job = Job(data, request.grid.for_data(data), request.methods, request.focusing, device)
        batches = job.batches(progress)
        first = next(batches)
        if task.images:
            provenance = {"source": str(task.source), "reading": recorded_reading(request.reading)}
            batches = chain([first], batches)
            save_batches(task.images, batches, overwrite=request.overwrite, provenance=provenance)
    if task.picture:
        from ldgpu.report.figures import save_figure
        from ldgpu.report.pictures import gallery

        figure = gallery(first, dynamic_range=request.dynamic_range)
        save_figure(figure, task.picture, overwrite=request.overwrite)
    frames = f"{data.shape[0]} frame{'s' * (data.shape[0] > 1)}"
    return Outcome(task, f"{frames} by {', '.join(first)} on {job.grid}", data.notes)


def _attempt(request: Request, progress: Progress, task: Task) -> Outcome:
    try:
        return beamform_file(task, request, progress)
    except InputError as error:
        is_named = str(task.source) in str(error)
        return Outcome(task, error=str(error) if is_named else f"{task.source}: {error}")


def _anchored(request: Request) -> dict[str, Any]:
    """The fields of a request that may hold relative paths, with those made absolute."""
    reading = {
        k: as_path(v).absolute() if isinstance(v, Path) else v for k, v in request.reading.items()
    }
    file = request.grid.file
    return {
        "reading": reading,
        "grid": replace(request.grid, file=file and as_path(file).absolute()),
    }


def _distinct_names(sources: Sequence[Path]) -> list[str]:
    """The files' stems or, where those clash, their paths below the folder that they share."""
    paths = [Path(os.path.normpath(source.absolute())) for source in sources]
    shared = os.path.commonpath([path.parent for path in paths])
    below = ["-".join(path.relative_to(shared).parts) for path in paths]
    for names in ([path.stem for path in paths], below):
        if len({name.casefold() for name in names}) == len(names):
            return names
    return [f"{number}-{name}" for number, name in enumerate(below, start=1)]
