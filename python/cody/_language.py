"""A language model, and the answers that it streams."""
from __future__ import annotations

import atexit
import os
import weakref
from typing import Callable, Iterator, Literal, Sequence, TypeVar

from ._errors import InvalidArgument
from ._handle import Handle, Lease
from ._native import Option
from ._options import Path, Runtime, c_path, number, placed, texts
from ._turn import Turn

T = TypeVar("T")
End = Literal["stop", "tokens", "context"]
_ENDS: tuple[End | None, ...] = (None, "stop", "tokens", "context")
_models: weakref.WeakSet[LanguageModel] = weakref.WeakSet()


@atexit.register
def _at_exit() -> None:
    """Scrubs the weights of each model that no daemon thread is running."""
    for model in list(_models):
        if not model._turn.lock.locked():
            model.close()


class Answer(Iterator[str]):
    """Computes a token for each piece of text that is taken from it. `end` is None until then."""

    def __init__(self, model: LanguageModel, prompt_ids: list[int]) -> None:
        self._model = model
        self.prompt_ids = prompt_ids
        self.ids: list[int] = []
        self.text = ""
        self.end: End | None = None

    def _advance(self, handle: Handle) -> str:
        if self._model._answer() is not self:
            raise InvalidArgument("the conversation has gone on, so this answer cannot")
        end, token, text = handle.next()
        self.end, self.text = _ENDS[end], self.text + text
        if not end:
            self.ids.append(token)
        return text

    def __next__(self) -> str:
        while not self.end:
            text = self._model._while_open(self._advance)
            if text:
                return text
        raise StopIteration

    def read(self) -> str:
        """Computes the rest, and gives the whole text."""
        for _ in self:
            pass
        return self.text


class LanguageModel:
    """A GGUF file, or its plan or bundle, with one conversation. docs/language.md has the keywords.

    The model is recorded on its first use, and the recordings are kept.
    """

    def __init__(
        self, path: Path, *, context: int | None = None, gpu: str | None = None,
        cloud: str | None = None, brokers: Sequence[str] = (), runtime: Runtime = "process",
        socket: Path | None = None, weights: Path | None = None, fresh: bool = False,
        keep_gpu: bool = False, allow_simulated: bool = False, max_memory: int | None = None,
        job_timeout: int | None = None, cloud_timeout: int | None = None,
    ) -> None:
        if isinstance(brokers, str):
            raise InvalidArgument("brokers is a list")
        options = placed(runtime=runtime, socket=socket, gpu=gpu, cloud=cloud, brokers=brokers,
                         weights=weights, fresh=fresh, keep_gpu=keep_gpu, max_memory=max_memory,
                         allow_simulated=allow_simulated, job_timeout=job_timeout,
                         cloud_timeout=cloud_timeout) + number(Option.CONTEXT, context)
        self._turn, self._owner = Turn(), os.getpid()
        self._answer: Callable[[], Answer | None] = lambda: None
        handle = Handle(c_path(path), options, None)
        if handle.tokens() is None:
            handle.close()
            raise InvalidArgument("this is no language model; give it to InferenceSession")
        self._handle: Handle | None = handle
        _models.add(self)

    def generate(self, prompt: str, *, raw: bool = False, system: str | None = None,
                 tokens: int | None = None, temperature: float | None = None,
                 top_k: int | None = None, top_p: float | None = None, seed: int | None = None,
                 stop: Sequence[str] = ()) -> Answer:
        """Adds a turn to the conversation. An answer that is unfinished ends where it is."""
        if isinstance(stop, str):
            raise InvalidArgument("stop is a list")
        if tokens == 0:
            raise InvalidArgument("tokens is at least 1, or None for no limit")
        options = texts(Option.SYSTEM, system) + texts(Option.STOP, *stop)
        for option, share in ((Option.TEMPERATURE, temperature), (Option.TOP_P, top_p)):
            options += texts(option, None if share is None else repr(float(share)))
        for option, count in ((Option.RAW, raw), (Option.TOKENS, tokens), (Option.TOP_K, top_k),
                              (Option.SEED, seed)):
            options += number(option, count)

        def begin(handle: Handle) -> Answer:
            before = len(handle.tokens() or [])
            handle.prompt(prompt, options)
            answer = Answer(self, (handle.tokens() or [])[before:])
            self._answer = weakref.ref(answer)
            return answer

        return self._while_open(begin)

    @property
    def ids(self) -> list[int]:
        """The conversation's tokens so far."""
        return self._while_open(lambda handle: handle.tokens() or [])

    def forget(self) -> None:
        """Starts a new conversation."""
        self._answer = lambda: None
        self._while_open(Handle.forget)

    def report(self, path: Path) -> None:
        """With a bundle: writes the report for which a data owner seals a prompt."""
        self._while_open(lambda handle: handle.report(path))

    def generate_sealed(self, prompt: Path, answer: Path) -> None:
        """With a bundle: answers a data owner's sealed prompt. That ends the model's use."""
        self._while_open(lambda handle: handle.run_sealed(prompt, {None: answer}))

    def lease(self) -> Lease:
        """With a bundle: the runs and the seconds that are left of its lease."""
        return self._while_open(Handle.lease)

    def close(self) -> None:
        """Releases the GPU, and scrubs the weights and the conversation."""
        def work() -> None:
            handle, self._handle = self._handle, None
            if handle:
                handle.close()

        if os.getpid() == self._owner:
            self._turn.take(work)

    def __enter__(self) -> LanguageModel:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _while_open(self, work: Callable[[Handle], T]) -> T:
        def checked() -> T:
            if not self._handle:
                raise InvalidArgument("the model is closed")
            return work(self._handle)

        if os.getpid() != self._owner:
            raise InvalidArgument("a child of fork() has to open the model again")
        return self._turn.take(checked)
