"""Memory that other threads have freed, which glibc keeps for those threads alone."""

import platform


def release_freed() -> None:
    """Hand it back to the system, so that what this thread makes next does not add to it."""
    if platform.libc_ver()[0] == "glibc":
        import ctypes

        ctypes.CDLL(None).malloc_trim(0)
