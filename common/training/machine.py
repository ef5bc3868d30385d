"""Facts about the CPU, without TensorFlow."""

import os
import platform
from typing import Any

from numpy._core._multiarray_umath import __cpu_features__


def cpu_has_bfloat16() -> bool:
    """TensorFlow reaches these instructions only through oneDNN."""
    onednn = os.environ.get("TF_ENABLE_ONEDNN_OPTS", "1" if platform.system() == "Linux" else "0")
    return bool(__cpu_features__.get("AVX512BF16")) and onednn != "0"


def cpu_has_only_avx2() -> bool:
    """Under Linux. There TensorFlow leaves oneDNN off, and its fused products are slow."""
    older = __cpu_features__.get("AVX2") and not __cpu_features__.get("AVX512F")
    return bool(older) and platform.system() == "Linux"


def hardware() -> dict[str, Any]:
    units = [name for name in ("AVX2", "AVX512F", "AVX512BF16") if __cpu_features__.get(name)]
    return {"cpu": " ".join([platform.machine(), *units]), "cores": os.cpu_count()}
