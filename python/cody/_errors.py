"""An exception for each of cody.h's error codes."""
from __future__ import annotations

import re

from ._native import Failure, Option


class Error(Exception):
    """Any failure of cody's. `keyword` is the one of InferenceSession to correct, if any."""

    keyword: str | None = None


class InvalidArgument(Error, ValueError):
    """A wrong name, type, shape, keyword or order of calls."""


class FileError(Error, OSError):
    """A file is missing, damaged or of the wrong kind, or cannot be written."""


class NoSuchFile(FileError, FileNotFoundError):
    """The model is missing."""


class Unsupported(Error, NotImplementedError):
    """The model has an operator, a type or a size that cody lacks."""


class CloudError(Error):
    """The cloud or a broker cannot be reached, or a dry run failed."""


class Refused(Error):
    """Refused by trust or by a limit: a signature, a key, a lease, a peer or a quota."""


class GpuError(Error):
    """The GPU is missing, busy or another one, or a run on it failed."""


class RuntimeUnavailable(Error):
    """gpushimd or OP-TEE cannot be reached, or has gone."""


class CheckFailed(Error, ValueError):
    """A kernel found an index or an integer of this run out of range."""


class Cancelled(Error):
    """RunOptions.terminate ended the run."""


class OutOfMemory(Error, MemoryError):
    """This process or the GPU has too little memory."""


_BY_CODE = dict(enumerate([InvalidArgument, FileError, Unsupported, CloudError, Refused, GpuError,
                           RuntimeUnavailable, CheckFailed, Cancelled, OutOfMemory], start=1))
_PLURALS = {"output": "outputs", "release": "releases", "broker": "brokers"}
_KEYWORDS = {option.value: _PLURALS.get(option.name.lower(), option.name.lower())
             for option in Option if option != Option.SHAPE}


def _as_keyword(option: re.Match[str]) -> str:
    """The library's name for an option, as InferenceSession takes it."""
    name = {**_PLURALS, "timeout": "cloud_timeout"}.get(option[1], option[1]).replace("-", "_")
    return "the array's shape" if name == "shape" else f"keyword `{name}`"


def error_of(failure: Failure) -> Error:
    text, keyword = failure.text.decode("utf-8", "replace"), _KEYWORDS.get(failure.option)
    named = re.sub(r"option `([a-z-]+)`", _as_keyword, text)
    error = _BY_CODE.get(failure.code, Error)(re.sub(r"/proc/self/fd/\d+", "the model", named))
    error.keyword = keyword
    return error
