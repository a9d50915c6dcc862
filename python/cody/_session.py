"""InferenceSession: onnxruntime's methods, and cody's keywords."""
from __future__ import annotations

import atexit
import os
import threading
import weakref
from typing import Any, Callable, Literal, Mapping, Sequence, TypeVar

from numpy.typing import ArrayLike

from ._binding import IOBinding, OrtValue
from ._errors import Cancelled, Error, InvalidArgument
from ._handle import Lease
from ._metadata import ModelMetadata, read_metadata
from ._native import Option
from ._options import Array, Path, Runtime, constant, listed, number, paths, placed, texts
from ._settings import PROVIDER, RunOptions, SessionOptions
from ._signature import NodeArg, Signature
from ._source import Model, Source
from ._turn import Turn
from ._variants import Variants

T = TypeVar("T")
_sessions: weakref.WeakSet[InferenceSession] = weakref.WeakSet()


def _after_fork() -> None:
    """The parent's handles are not the child's, and its threads are gone."""
    for session in _sessions:
        session._turn = Turn()
        session._variants.close()


@atexit.register
def _at_exit() -> None:
    """Scrubs the weights of each session that no daemon thread is running."""
    for session in list(_sessions):
        if session._turn.lock.acquire(blocking=False):
            session._variants.close()
            session._turn.lock.release()


os.register_at_fork(after_in_child=_after_fork)


class InferenceSession:
    """A model, a plan, a bundle or a recording, on a GPU. docs/python.md describes the keywords.

    A model is recorded on its first use with each set of input shapes, and the recording is kept.
    Threads may share a session, and their runs take turns.
    """

    def __init__(
        self, path_or_bytes: Model, sess_options: SessionOptions | None = None,
        providers: Sequence[Any] | None = None, provider_options: Sequence[Any] | None = None, *,
        gpu: str | None = None, cloud: str | None = None, brokers: Sequence[str] = (),
        runtime: Runtime = "process",
        socket: Path | None = None, weights: Path | None = None, releases: Sequence[Path] = (),
        resume: Path | None = None, epoch: int | None = None, outputs: Sequence[str] = (),
        fix: Mapping[str, ArrayLike] | None = None, specialize: bool | None = None,
        precision: str | None = None, max_open: int = 4, fresh: bool = False,
        replay_only: bool = False, keep_gpu: bool = False, allow_simulated: bool = False,
        max_memory: int | None = None, job_timeout: int | None = None,
        cloud_timeout: int | None = None,
        mean: ArrayLike | None = None, std: ArrayLike | None = None,
        fit: Literal["stretch", "crop", "letterbox"] | None = None, bgr: bool = False,
        disabled_optimizers: object = None, enable_fallback: object = None,
    ) -> None:
        if max_open < 1:
            raise InvalidArgument(f"max_open is at least 1, not {max_open}")
        if any(isinstance(given, (str, os.PathLike)) for given in (outputs, releases, brokers)):
            raise InvalidArgument("brokers, outputs and releases are lists")
        options = placed(runtime=runtime, socket=socket, gpu=gpu, cloud=cloud, brokers=brokers,
                         weights=weights, fresh=fresh, keep_gpu=keep_gpu, max_memory=max_memory,
                         allow_simulated=allow_simulated, job_timeout=job_timeout,
                         cloud_timeout=cloud_timeout) + texts(Option.OUTPUT, *outputs)
        for option, text in ((Option.FIT, fit), (Option.PRECISION, precision),
                             (Option.MEAN, None if mean is None else listed(mean)),
                             (Option.STD, None if std is None else listed(std))):
            options += texts(option, text)
        options += paths(Option.RESUME, resume) + paths(Option.RELEASE, *releases)
        for option, value in ((Option.EPOCH, epoch), (Option.BGR, bgr or None),
                              (Option.REPLAY_ONLY, replay_only or None)):
            options += number(option, value)
        for name, fixed in (fix or {}).items():
            options += constant(name, fixed)
        if specialize is None:  # only a private cloud is known to keep the values on this machine
            specialize = cloud is None and runtime == "process"

        self._settings = sess_options or SessionOptions()
        self._turn, self._closed = Turn(), False
        self._source = Source(path_or_bytes)
        self._signature = Signature(self._source.path(), options)
        self._variants = Variants(self._source, options, self._signature.inputs, max_open,
                                  specialize)
        _sessions.add(self)
        self._turn.take(self._variants.preload)

    def run(self, output_names: Sequence[str] | None, input_feed: Mapping[str, Any],
            run_options: RunOptions | None = None) -> list[Array]:
        """Gives new arrays for those outputs, or with None for all.

        An input is an array, a list, or the pathlib.Path of an image or a tensor file.
        """
        names = self._signature.checked_outputs(output_names)
        values = self._signature.checked_feed(input_feed)

        def work() -> list[Array]:
            if run_options and run_options.terminate:
                raise Cancelled("the run was terminated")
            handle = self._variants.handle_for(values, run_options)
            handle.watch(run_options)
            for i, tensor in enumerate(self._signature.inputs):
                if i not in self._variants.structure:
                    handle.bind(tensor.c_name, values[i])
            handle.run()
            return [handle.read(name) for name in names]

        return self._while_open(work)

    def run_async(self, output_names: Sequence[str] | None, input_feed: Mapping[str, Any],
                  callback: Callable[[list[Array], Any, str], object], user_data: Any,
                  run_options: RunOptions | None = None) -> None:
        """On a new thread, calls back with the outputs, `user_data`, and the error or ""."""
        def work(feed: Mapping[str, Any]) -> None:
            try:
                results, text = self.run(output_names, feed, run_options), ""
            except Error as error:
                results, text = [], str(error)
            callback(results, user_data, text)

        threading.Thread(target=work, args=(dict(input_feed),), name="cody").start()

    def run_with_ort_values(self, output_names: Sequence[str] | None,
                            input_dict_ort_values: Mapping[str, OrtValue],
                            run_options: RunOptions | None = None) -> list[OrtValue]:
        return list(map(OrtValue, self.run(output_names, input_dict_ort_values, run_options)))

    def io_binding(self) -> IOBinding:
        return IOBinding(self)

    def run_with_iobinding(self, iobinding: IOBinding,
                           run_options: RunOptions | None = None) -> None:
        if not iobinding._outputs:
            raise InvalidArgument("no output is bound")
        iobinding._deliver(self.run(list(iobinding._outputs), iobinding._inputs, run_options))

    def run_sealed(self, inputs: Path, outputs: Path | Mapping[str | None, Path]) -> None:
        """Runs a file of sealed inputs, and writes their owner's sealed outputs.

        A mapping gives a file for each party's ID, where None is the inputs' owner.
        """
        files = outputs if isinstance(outputs, Mapping) else {None: outputs}
        self._while_open(lambda: self._variants.only().run_sealed(inputs, files))

    def checkpoint(self, path: Path) -> None:
        """With sealed weights, after the last run: writes the sealed states, for `resume`."""
        self._while_open(lambda: self._variants.only().checkpoint(path))

    def report(self, path: Path) -> None:
        """With a bundle: writes the report by which a data owner checks this device."""
        self._while_open(lambda: self._variants.only().report(path))

    def lease(self) -> Lease:
        """With a bundle: the runs and the seconds that are left of its lease."""
        return self._while_open(lambda: self._variants.only().lease())

    def get_inputs(self) -> list[NodeArg]:
        return [tensor.node_arg() for tensor in self._signature.inputs]

    def get_outputs(self) -> list[NodeArg]:
        return [tensor.node_arg() for tensor in self._signature.outputs]

    def get_overridable_initializers(self) -> list[NodeArg]:
        """None: an initialiser is always a weight."""
        return []

    def get_modelmeta(self) -> ModelMetadata:
        return self._while_open(lambda: read_metadata(self._source.path()))

    def get_session_options(self) -> SessionOptions:
        return self._settings

    def get_providers(self) -> list[str]:
        return [PROVIDER]

    def get_provider_options(self) -> dict[str, dict[str, str]]:
        return {PROVIDER: {}}

    def set_providers(self, providers: object = None, provider_options: object = None) -> None:
        """There is one provider."""

    def disable_fallback(self) -> None:
        """cody never falls back to the CPU."""

    def close(self) -> None:
        """Releases the GPU and scrubs the weights, once a run in progress has ended."""
        def work() -> None:
            self._closed = True
            self._variants.close()
            self._source.close()

        self._turn.take(work)

    def __enter__(self) -> InferenceSession:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _while_open(self, work: Callable[[], T]) -> T:
        def checked() -> T:
            if self._closed:
                raise InvalidArgument("the session is closed")
            return work()

        return self._turn.take(checked)
