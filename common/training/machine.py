"""Facts about the machine, without TensorFlow."""

import ctypes
import glob
import os
import platform
from typing import Any

from numpy._core._multiarray_umath import __cpu_features__

_NVIDIA_FILES = ("/dev/nvidia[0-9]*", "/usr/lib/wsl/lib/libcuda.so*")  # the second under WSL
# Two of mallopt's parameters, and the values up to which glibc raises them when left alone.
_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3
_USUAL_THRESHOLDS = {_M_TRIM_THRESHOLD: 64 << 20, _M_MMAP_THRESHOLD: 32 << 20}


def cpu_has_bfloat16() -> bool:
    """TensorFlow reaches these instructions only through oneDNN."""
    default = "1" if platform.system() == "Linux" else "0"
    uses_onednn = os.environ.get("TF_ENABLE_ONEDNN_OPTS", default) != "0"
    return _cpu_has("AVX512BF16") and uses_onednn


def cpu_has_only_avx2() -> bool:
    """Under Linux. There TensorFlow leaves oneDNN off, and its fused products are slow."""
    return _cpu_has("AVX2") and not _cpu_has("AVX512F") and platform.system() == "Linux"


def offers_nvidia_gpu() -> bool:
    """Whether Linux has a driver for one, and the user hasn't hidden it."""
    is_hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    return not is_hidden and any(glob.glob(pattern) for pattern in _NVIDIA_FILES)


def reuse_freed_memory() -> None:
    """Undoes what TensorFlow's first generator dataset does to glibc's allocator.

    It fixes the allocator's thresholds low. Every large tensor then comes as new pages from the
    system, and a step on a CPU spends much of its time in page faults.
    """
    if platform.libc_ver()[0] == "glibc":
        for parameter, value in _USUAL_THRESHOLDS.items():
            ctypes.CDLL(None).mallopt(parameter, value)


def hardware() -> dict[str, Any]:
    units = [name for name in ("AVX2", "AVX512F", "AVX512BF16") if _cpu_has(name)]
    return {"cpu": " ".join([platform.machine(), *units]), "cores": os.cpu_count()}


def _cpu_has(feature: str) -> bool:
    return bool(__cpu_features__.get(feature))
