"""onnxruntime, with its telemetry off. Import this before anything else that imports it."""

import os
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, when the runtime loads

import onnxruntime

onnxruntime.disable_telemetry_events()


def open_session(model: Path) -> onnxruntime.InferenceSession:
    """One thread a call: several calls at once are faster than one call on several threads."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(str(model), options, providers=["CPUExecutionProvider"])
