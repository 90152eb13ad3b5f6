"""Runs int8 graphs in ONNX Runtime."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path

import numpy as np
import onnxruntime


@cache
def _share_one_arena() -> None:
    """An arena for each graph would take gigabytes, and with none a tenth of the time goes to page faults."""
    kind, memory = onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, onnxruntime.OrtMemType.DEFAULT
    exact_growth = onnxruntime.OrtArenaCfg({"arena_extend_strategy": 1})
    onnxruntime.create_and_register_allocator(onnxruntime.OrtMemoryInfo("Cpu", kind, 0, memory), exact_growth)


def open_session(graph: Path | bytes, threads: int) -> onnxruntime.InferenceSession:
    _share_one_arena()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.use_env_allocators", "1")
    options.enable_mem_pattern = False  # it would keep a plan for every input shape
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # spinning starves other programs
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


class Int8Encoder:
    """A speech encoder saved in parts, `encoder-N.onnx`, each named for the last block that it holds."""

    def __init__(self, folder: Path, threads: int) -> None:
        paths = sorted(folder.glob("encoder-*.onnx"), key=lambda path: int(path.stem.removeprefix("encoder-")))
        _share_one_arena()  # before the threads race to
        with ThreadPoolExecutor(threads) as pool:
            self._parts = list(pool.map(partial(open_session, threads=threads), paths))

    def __call__(self, features: np.ndarray) -> np.ndarray:
        for part in self._parts:
            features = part.run(None, {"input": features[None]})[0][0]
        return features
