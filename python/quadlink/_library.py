"""The C library's calls, as its public headers declare them."""
import ctypes
import functools
import os
from ctypes import (CFUNCTYPE, POINTER, Structure, c_bool, c_char_p, c_double, c_int, c_int64, c_size_t,
                    c_uint32, c_uint64, c_void_p)
from typing import Any

_FOLDER = os.path.join(os.path.dirname(os.path.abspath(__file__)), "native")
PROGRAM = os.path.join(_FOLDER, "quadlink")
CANCELLED, _MISUSE, _NO_MEMORY, _INVALID = 3, 7, 8, 9


class Error(RuntimeError):
    """A run could not start or go on, as when a host cannot be reached. Bad input is a ValueError."""

    __module__ = "quadlink"


class Progress(Structure):
    _fields_ = [("generation", c_int64), ("evaluations", c_uint64), ("seconds", c_double),
                ("objective", c_char_p), ("best", c_double), ("mean", c_double), ("fraction", c_double),
                ("folder", c_char_p), ("note", c_char_p), ("machine", c_char_p), ("violation", c_double),
                ("failures", c_uint64), ("waiting", c_char_p)]


ProgressCallback = CFUNCTYPE(None, POINTER(Progress), c_void_p)
SayCallback = CFUNCTYPE(None, c_char_p, c_void_p)


class Settings(Structure):
    _fields_ = [("folder", c_char_p), ("no_folder", c_bool), ("threads", c_int),
                ("progress", ProgressCallback), ("context", c_void_p), ("resume", c_bool),
                ("accept_changes", c_bool), ("checkpoint_ns", c_int64), ("hosts", c_int), ("ssh", c_char_p),
                ("listen", c_char_p), ("key_file", c_char_p), ("machine", c_char_p), ("program", c_char_p),
                ("say", SayCallback), ("retry_failed", c_bool), ("gpus", c_char_p), ("cores", c_int),
                ("submit_limit", c_int), ("submit", c_char_p), ("reserved", c_uint64 * 4)]


class Candidate(Structure):
    _fields_ = [("id", c_uint64), ("seed", c_uint32), ("feasible", c_bool), ("x", POINTER(c_double)),
                ("values", POINTER(c_double)), ("reserved", c_uint64 * 2)]


class ModelColumn(Structure):
    _fields_ = [("name", c_char_p), ("kind", c_int), ("label_count", c_size_t), ("labels", POINTER(c_char_p))]


class ModelData(Structure):
    _fields_ = [("columns", POINTER(ModelColumn)), ("input_count", c_size_t), ("output_count", c_size_t),
                ("rows", c_size_t), ("values", c_void_p)]


# Each call's result, and then its arguments. A result of c_int is a ql_status.
_CALLS: dict[str, tuple[Any, ...]] = {
    "error_text": (c_char_p,),
    "job_load": (c_int, c_char_p, c_void_p),
    "job_load_run": (c_int, c_char_p, c_void_p),
    "job_parse": (c_int, c_char_p, c_char_p, c_void_p),
    "job_set": (c_int, c_void_p, c_char_p, c_char_p, c_char_p),
    "job_set_data": (c_int, c_void_p, c_void_p),
    "job_get": (c_char_p, c_void_p, c_char_p),
    "job_description": (c_char_p, c_void_p),
    "job_run": (c_int, c_void_p, c_void_p, c_void_p),
    "job_interrupt": (None, c_void_p),
    "job_free": (None, c_void_p),
    "job_is_host": (c_bool,),
    "job_serve": (c_int, c_void_p),
    "job_dismiss_hosts": (None, c_void_p, c_void_p),
    "result_folder": (c_char_p, c_void_p),
    "result_json": (c_char_p, c_void_p),
    "result_model": (c_char_p, c_void_p),
    "result_free": (None, c_void_p),
    "policy_new": (c_int, c_char_p, c_void_p, c_size_t, c_void_p),
    "policy_free": (None, c_void_p),
    "policy_input_count": (c_size_t, c_void_p),
    "policy_output_count": (c_size_t, c_void_p),
    "policy_run_rows": (None, c_void_p, c_void_p, c_size_t, c_void_p),
    "policy_save": (c_int, c_void_p, c_char_p),
    "model_parse": (c_int, c_char_p, c_char_p, c_void_p),
    "model_free": (None, c_void_p),
    "model_inputs": (POINTER(ModelColumn), c_void_p, c_void_p),
    "model_outputs": (POINTER(ModelColumn), c_void_p, c_void_p),
    "model_read_cells": (c_int, c_void_p, c_size_t, c_void_p, c_size_t, c_void_p),
    "model_predict_numbers": (c_int, c_void_p, c_void_p, c_size_t, c_void_p, c_void_p),
    "model_export_onnx": (c_int, c_void_p, c_char_p),
    "ga_new": (c_int, c_void_p, c_void_p),
    "ga_free": (None, c_void_p),
    "ga_get": (c_char_p, c_void_p, c_char_p),
    "ga_value_name": (c_char_p, c_void_p, c_size_t),
    "ga_ask_for": (c_int, c_void_p, c_size_t, c_void_p, c_void_p),
    "ga_params": (c_int, c_void_p, c_uint64, c_void_p),
    "ga_report": (c_int, c_void_p, c_uint64, c_int64, c_double, c_void_p),
    "ga_tell": (c_int, c_void_p, c_uint64, c_void_p),
    "ga_add": (c_int, c_void_p, c_char_p, c_void_p),
    "ga_stopped": (c_char_p, c_void_p),
    "ga_evaluations": (c_uint64, c_void_p),
    "ga_best": (c_int, c_void_p, c_void_p, c_void_p),
    "ga_save": (c_int, c_void_p, c_void_p, c_void_p),
    "ga_restore": (c_int, c_char_p, c_size_t, c_void_p),
}


@functools.cache
def library() -> ctypes.CDLL:
    loaded = ctypes.CDLL(os.path.join(_FOLDER, "libquadlink-ga.so.0"))
    for name, (result, *arguments) in _CALLS.items():
        call = getattr(loaded, "ql_" + name)
        call.restype, call.argtypes = result, arguments
    loaded.free.restype, loaded.free.argtypes = None, [c_void_p]
    return loaded


def text(given: bytes | None) -> str:
    return given.decode(errors="replace") if given else ""


def error_of(status: int) -> Exception:
    """Call it on the thread that met the failure, since each has its own text."""
    kind = ValueError if status in (_INVALID, _MISUSE) else MemoryError if status == _NO_MEMORY else Error
    return kind(text(library().ql_error_text()))


def check(status: int) -> None:
    if status:
        raise error_of(status)
