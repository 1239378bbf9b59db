"""Loads ONNX models to run on one thread, because work is spread over processes."""

from functools import cache
from pathlib import Path
from typing import Any


@cache
def load_network(path: Path) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # few inputs have the same size
    options.add_session_config_entry("session.disable_quant_qdq", "1")  # unpack weights once
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
