"""One struct cody_session: a model on a GPU at fixed shapes, with calls that Ctrl-C can end."""
from __future__ import annotations

import functools
import os
import threading
import weakref
from concurrent.futures import Future
from ctypes import c_char, c_char_p, c_size_t, c_uint64, string_at
from typing import Any, Generator, Mapping, NamedTuple

import numpy as np

from ._errors import error_of
from ._native import EVENT_PROGRESS, Failure, OnEvent, OnPoll, decode, encode, library
from ._options import Array, Options, Path, c_options, c_path, c_string
from ._settings import RunOptions, logger
from ._signature import DTYPES, infos
from ._turn import Turn, outside_turn


@functools.lru_cache(maxsize=64)
def _warn_once(line: bytes) -> None:
    logger.warning("%s", decode(line))


def _log(_: None, kind: int, line: bytes) -> None:
    if kind == EVENT_PROGRESS:
        logger.info("%s", decode(line))
    else:
        _warn_once(line)


_ON_EVENT = OnEvent(_log)
_AT_BUFFER: Any = (c_char * 0).from_buffer


def _address(array: Array) -> object:
    """`array.ctypes` is written in Python, and slow enough to show in a small model's frame."""
    return _AT_BUFFER(array) if array.flags.writeable else array.ctypes.data


class Lease(NamedTuple):
    """What is left of a bundle's lease. None is no limit, and without a lease both are 0."""

    runs: int | None
    seconds: int | None


class _Watch:
    """Tells the library when to end a call."""

    def __init__(self, run_options: RunOptions | None) -> None:
        self.run_options = run_options
        self.raised: BaseException | None = None

    def answers(self) -> Generator[bool, None, None]:
        """Python runs signal handlers as it enters a callback, and ctypes drops what they raise.

        A function is entered outside its `try`, but a generator is resumed inside.
        """
        while True:
            try:
                while True:
                    yield bool(self.raised or self.run_options and self.run_options.terminate)
            except GeneratorExit:
                raise
            except BaseException as error:
                self.raised = error


def _close(session: int, owner: int, _on_poll: object) -> None:
    if os.getpid() == owner:
        library.cody_session_close(session)


class Handle:
    """It serves one thread at a time."""

    def __init__(self, path: bytes, options: Options, run_options: RunOptions | None) -> None:
        self._failure, self._watch = Failure(), _Watch(run_options)
        # Opening has callbacks that log. On another thread, no signal handler runs in them.
        opened: Future[None] = Future()
        thread = threading.Thread(target=Turn().take, name="cody",
                                  args=[lambda: self._open(path, options, opened)])
        try:
            thread.start()
            error = opened.exception()
        except BaseException as interruption:
            self._watch.raised = interruption
            if thread.is_alive():
                thread.join()
            raise
        if error:
            raise error

    def _open(self, path: bytes, options: Options, opened: Future[None]) -> None:
        answers = self._watch.answers()
        next(answers)
        on_poll = OnPoll(answers.send)
        try:
            with c_options(options) as given:
                library.cody_options_on_event(given, _ON_EVENT, None)
                library.cody_options_on_poll(given, on_poll, None)
                self._session = library.cody_session_open(path, given, self._failure)
            if not self._session:
                raise error_of(self._failure)
            self._close = functools.partial(_close, self._session, os.getpid(), on_poll)
            self._finalizer = weakref.finalize(self, outside_turn, self._close)
            self._finalizer.atexit = False  # a daemon thread may be running it
            self._outputs = {
                decode(info.name): (info.name, DTYPES[info.dtype],
                                    None if info.padded else tuple(info.dims[:info.rank]))
                for info in infos(library.cody_session_output, self._session)}
        except Exception as error:
            opened.set_exception(error)
        else:
            opened.set_result(None)

    def close(self) -> None:
        if self._finalizer.detach():
            self._close()

    def watch(self, run_options: RunOptions | None) -> None:
        self._watch.run_options = run_options

    def _call(self, function: Any, *arguments: object) -> Any:
        result = function(self._session, *arguments, self._failure)
        if self._watch.raised:
            raised, self._watch.raised = self._watch.raised, None
            raise raised
        if not result:
            raise error_of(self._failure)
        return result

    def bind(self, name: bytes, value: Array | os.PathLike[str]) -> None:
        if isinstance(value, np.ndarray):
            self._call(library.cody_session_bind, name, _address(value), value.nbytes)
        else:
            self._call(library.cody_session_bind_file, name, c_string(os.fsencode(value)))

    def run(self) -> None:
        self._call(library.cody_session_run)

    def read(self, output: str) -> Array:
        name, dtype, shape = self._outputs[output]
        if shape is None:
            info = self._call(library.cody_session_result, name).contents
            shape = tuple(info.dims[:info.rank])
        array = np.empty(shape, dtype)
        self._call(library.cody_session_read, name, _address(array), array.nbytes)
        return array

    def prompt(self, text: str, options: Options) -> None:
        with c_options(options) as given:
            self._call(library.cody_session_prompt, c_string(encode(text)), given)

    def next(self) -> tuple[int, int, str]:
        """A cody_end, a token's id and its text."""
        token = self._call(library.cody_session_next).contents
        return token.end, token.id, string_at(token.text, token.size).decode()

    def tokens(self) -> list[int] | None:
        count = c_size_t()
        ids = library.cody_session_tokens(self._session, count)
        return list(ids[:count.value]) if ids else None

    def forget(self) -> None:
        library.cody_session_forget(self._session)

    def run_sealed(self, inputs: Path, outputs: Mapping[str | None, Path]) -> None:
        texts = c_char_p * len(outputs)
        parties = [None if party is None else c_string(encode(party)) for party in outputs]
        self._call(library.cody_session_run_sealed, c_path(inputs), texts(*parties),
                   texts(*map(c_path, outputs.values())), len(outputs))

    def checkpoint(self, path: Path) -> None:
        self._call(library.cody_session_checkpoint, c_path(path))

    def report(self, path: Path) -> None:
        self._call(library.cody_session_report, c_path(path))

    def lease(self) -> Lease:
        left = c_uint64(), c_uint64()
        self._call(library.cody_session_lease, *left)
        return Lease(*(None if each.value == (1 << 64) - 1 else each.value for each in left))
