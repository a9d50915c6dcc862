"""cody.h, as ctypes declarations. ctypes releases the GIL for each call."""
import ctypes
import os
from ctypes import POINTER, c_bool, c_char_p, c_int, c_size_t, c_uint, c_uint32, c_uint64, c_void_p
from enum import IntEnum


class Option(IntEnum):
    RUNTIME = 1
    SOCKET = 2
    GPU = 3
    CLOUD = 4
    SHAPE = 16
    OUTPUT = 17
    FIX = 18
    PRECISION = 19
    CONTEXT = 20
    FRESH = 32
    CLOUD_TIMEOUT = 33
    WEIGHTS = 48
    ALLOW_SIMULATED = 50
    MAX_MEMORY = 51
    JOB_TIMEOUT = 52
    KEEP_GPU = 53
    REPLAY_ONLY = 54
    MEAN = 64
    STD = 65
    FIT = 66
    BGR = 67
    RELEASE = 80
    RESUME = 81
    EPOCH = 82
    BROKER = 83
    RAW = 128
    SYSTEM = 129
    TOKENS = 130
    TEMPERATURE = 131
    TOP_K = 132
    TOP_P = 133
    SEED = 134
    STOP = 135


class Failure(ctypes.Structure):
    _fields_ = [("code", c_int), ("option", c_int), ("text", ctypes.c_char * 1024)]


class TensorInfo(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("dtype", c_int), ("rank", c_int),
                ("dims", POINTER(ctypes.c_int64)), ("symbols", POINTER(c_char_p)),
                ("count", c_size_t), ("size", c_size_t), ("padded", c_bool), ("data", c_void_p)]


class TokenInfo(ctypes.Structure):
    _fields_ = [("end", c_int), ("id", c_uint32), ("text", c_void_p), ("size", c_size_t)]


RUNTIMES = {"process": 0, "daemon": 1, "tee": 2, "daemon-tee": 3}
EVENT_PROGRESS = 2
OnEvent = ctypes.CFUNCTYPE(None, c_void_p, c_int, c_char_p)
OnPoll = ctypes.CFUNCTYPE(c_bool, c_void_p)

_FAILURE, _INFO, _TEXTS = POINTER(Failure), POINTER(TensorInfo), POINTER(c_char_p)
# The result, and then the arguments.
_PROTOTYPES = {
    "version": (c_char_p,),
    "options_new": (c_void_p,),
    "options_set_text": (None, c_void_p, c_int, c_char_p),
    "options_set_number": (None, c_void_p, c_int, c_uint64),
    "options_on_event": (None, c_void_p, OnEvent, c_void_p),
    "options_on_poll": (None, c_void_p, OnPoll, c_void_p),
    "options_free": (None, c_void_p),
    "signature_open": (c_void_p, c_char_p, c_void_p, _FAILURE),
    "signature_input": (_INFO, c_void_p, c_size_t),
    "signature_output": (_INFO, c_void_p, c_size_t),
    "signature_close": (None, c_void_p),
    "session_open": (c_void_p, c_char_p, c_void_p, _FAILURE),
    "session_output": (_INFO, c_void_p, c_size_t),
    "session_bind": (c_bool, c_void_p, c_char_p, c_void_p, c_size_t, _FAILURE),
    "session_bind_file": (c_bool, c_void_p, c_char_p, c_char_p, _FAILURE),
    "session_run": (c_bool, c_void_p, _FAILURE),
    "session_result": (_INFO, c_void_p, c_char_p, _FAILURE),
    "session_read": (c_bool, c_void_p, c_char_p, c_void_p, c_size_t, _FAILURE),
    "session_run_sealed": (c_bool, c_void_p, c_char_p, _TEXTS, _TEXTS, c_size_t, _FAILURE),
    "session_checkpoint": (c_bool, c_void_p, c_char_p, _FAILURE),
    "session_report": (c_bool, c_void_p, c_char_p, _FAILURE),
    "session_lease": (c_bool, c_void_p, POINTER(c_uint64), POINTER(c_uint64), _FAILURE),
    "session_prompt": (c_bool, c_void_p, c_char_p, c_void_p, _FAILURE),
    "session_next": (POINTER(TokenInfo), c_void_p, _FAILURE),
    "session_tokens": (POINTER(c_uint32), c_void_p, POINTER(c_size_t)),
    "session_forget": (None, c_void_p),
    "session_close": (None, c_void_p),
    "pack_open": (c_void_p, c_char_p, c_uint, c_void_p, _FAILURE),
    "pack_close": (None, c_void_p),
}

# A wheel holds the library and the programs. Elsewhere, lib/ is a link to where they are.
LIBRARY_FOLDER = os.path.realpath(os.path.join(os.path.dirname(__file__), "lib"))


def _load() -> ctypes.CDLL:
    try:
        loaded = ctypes.CDLL(os.path.join(LIBRARY_FOLDER, "libcody.so.0"))
    except OSError as error:
        raise ImportError(f"{error}; docs/install.md lists the packages that cody needs") from None
    for name, (result, *arguments) in _PROTOTYPES.items():
        function = getattr(loaded, f"cody_{name}")
        function.restype, function.argtypes = result, arguments
    return loaded


library = _load()


def decode(text: bytes) -> str:
    """A model's names need not be UTF-8, and `encode` gives the same bytes back."""
    return text.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")
