"""Running out of memory, which each library reports in its own way."""

import errno
import re
from collections.abc import Iterator
from contextlib import contextmanager

from wuglab.errors import WuglabError

# torch has a class only for its own allocator on an accelerator. The rest are told by their words.
_ON_DEVICE = re.compile(r"(CUDA|HIP|MPS|XPU).*out of memory|_STATUS_ALLOC_FAILED")
_ON_HOST = re.compile(r"DefaultCPUAllocator|Cannot allocate memory|bad_alloc")


class OutOfMemory(WuglabError, MemoryError):
    """The model and its work do not fit."""


def is_out_of_memory(error: BaseException) -> bool:
    if isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM:
        return True
    return _device_is_full(error) or (
        isinstance(error, RuntimeError) and bool(_ON_HOST.search(str(error)))
    )


@contextmanager
def enough_memory(doing: str, remedy: str) -> Iterator[None]:
    """`doing` is as in "loading gpt2", and `remedy` as in "use a smaller model"."""
    try:
        yield
    except Exception as error:
        if isinstance(error, WuglabError) or not is_out_of_memory(error):
            raise
        where, way = "machine", "Close other programs"
        if _device_is_full(error):
            where, way = "GPU", "Use --device cpu"
        raise OutOfMemory(
            f"The {where} ran out of memory while {doing}. {way}, or {remedy}."
        ) from error


def _device_is_full(error: BaseException) -> bool:
    if not isinstance(error, RuntimeError) or _ON_HOST.search(str(error)):
        return False
    return type(error).__name__ == "OutOfMemoryError" or bool(_ON_DEVICE.search(str(error)))
