"""From Python's values to a struct cody_options."""
from __future__ import annotations

import os
from contextlib import contextmanager
from typing import Any, Iterable, Iterator, List, Literal, Sequence, Tuple, Union

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import InvalidArgument
from ._native import RUNTIMES, Option, encode, library

Array = NDArray[Any]
Path = Union[str, "os.PathLike[str]"]
Runtime = Literal["process", "daemon", "tee", "daemon-tee"]
Options = List[Tuple[Option, Union[bytes, int]]]


def c_string(text: bytes) -> bytes:
    if b"\0" in text:
        raise InvalidArgument(f"{text!r} has a NUL in it")
    return text


def c_path(path: Path) -> bytes:
    """Absolute, because a new shape opens the files again, perhaps in another working folder."""
    given = c_string(os.fsencode(path))
    return given if os.path.isabs(given) else os.path.join(os.getcwdb(), given)


def texts(option: Option, *values: str | None) -> Options:
    return [(option, c_string(encode(value))) for value in values if value is not None]


def paths(option: Option, *values: Path | None) -> Options:
    return [(option, c_path(value)) for value in values if value is not None]


def number(option: Option, value: int | None) -> Options:
    if value is not None and not (0 <= value < 1 << 64 and value == int(value)):
        raise InvalidArgument(f"{option.name.lower()} is a whole number from 0, not {value!r}")
    return [] if value is None else [(option, int(value))]


def placed(*, runtime: Runtime, socket: Path | None, gpu: str | None, cloud: str | None,
           brokers: Sequence[str], weights: Path | None, fresh: bool, keep_gpu: bool,
           allow_simulated: bool, max_memory: int | None, job_timeout: int | None,
           cloud_timeout: int | None) -> Options:
    """Where and how any kind of model is recorded and run."""
    if runtime not in RUNTIMES:
        raise InvalidArgument(f"runtime is one of {list(RUNTIMES)}, not {runtime!r}")
    options = texts(Option.GPU, gpu) + texts(Option.CLOUD, cloud) + texts(Option.BROKER, *brokers)
    options += paths(Option.SOCKET, socket) + paths(Option.WEIGHTS, weights)
    for option, value in ((Option.RUNTIME, RUNTIMES[runtime]), (Option.MAX_MEMORY, max_memory),
                          (Option.JOB_TIMEOUT, job_timeout), (Option.CLOUD_TIMEOUT, cloud_timeout),
                          (Option.FRESH, fresh or None), (Option.KEEP_GPU, keep_gpu or None),
                          (Option.ALLOW_SIMULATED, allow_simulated or None)):
        options += number(option, value)
    return options


def listed(values: ArrayLike) -> str:
    return ",".join(repr(value).lower() for value in np.ravel(values).tolist())


def shape(name: str, sizes: Iterable[int]) -> Options:
    return texts(Option.SHAPE, f"{name}={'x'.join(map(str, sizes)) or 'scalar'}")


def constant(name: str, value: ArrayLike) -> Options:
    """Makes an input a constant. A single number fills it."""
    sizes = np.shape(value)
    if np.asarray(value).dtype.kind not in "biuf":
        raise InvalidArgument(f"input '{name}' can be fixed to numbers only, not to {value!r}")
    if not sizes:
        return texts(Option.FIX, f"{name}={listed(value)}")
    return shape(name, sizes) + texts(Option.FIX, f"{name}=[{listed(value)}]")


@contextmanager
def c_options(options: Options) -> Iterator[int]:
    handle = library.cody_options_new()
    try:
        for option, value in options:
            if isinstance(value, bytes):
                library.cody_options_set_text(handle, option, value)
            else:
                library.cody_options_set_number(handle, option, value)
        yield handle
    finally:
        library.cody_options_free(handle)
