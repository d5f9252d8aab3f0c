"""What this machine has to offer."""

import os
import sys
from importlib.util import find_spec


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def has_ocr() -> bool:
    return find_spec("rapidocr") is not None
