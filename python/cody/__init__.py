"""Runs ONNX models on a Mali or V3D GPU that has no GPU stack, through onnxruntime's interface.

    import cody

    session = cody.InferenceSession("model.onnx")
    [scores] = session.run(None, {"image": image})

docs/python.md is the reference.
"""
from ._binding import IOBinding, OrtValue
from ._errors import (Cancelled, CheckFailed, CloudError, Error, FileError, GpuError,
                      InvalidArgument, NoSuchFile, OutOfMemory, Refused, RuntimeUnavailable,
                      Unsupported)
from ._language import Answer, LanguageModel
from ._metadata import ModelMetadata
from ._native import library as _library
from ._session import InferenceSession
from ._settings import (ExecutionMode, ExecutionOrder, GraphOptimizationLevel, RunOptions,
                        SessionOptions, disable_telemetry_events, get_all_providers,
                        get_available_providers, get_device, set_default_logger_severity,
                        set_default_logger_verbosity)
from ._signature import NodeArg

__version__: str = _library.cody_version().decode()
__all__ = [
    "Answer", "Cancelled", "CheckFailed", "CloudError", "Error", "ExecutionMode", "ExecutionOrder",
    "FileError", "GpuError", "GraphOptimizationLevel", "IOBinding", "InferenceSession",
    "InvalidArgument", "LanguageModel", "ModelMetadata", "NoSuchFile", "NodeArg", "OrtValue",
    "OutOfMemory", "Refused", "RunOptions", "RuntimeUnavailable", "SessionOptions", "Unsupported",
    "disable_telemetry_events", "get_all_providers", "get_available_providers", "get_device",
    "set_default_logger_severity", "set_default_logger_verbosity",
]
