"""The compiled inner loops that several packages share."""

from numba import njit

# Kernels release the GIL so that threads can share them, and divide as NumPy does.
kernel = njit(cache=True, nogil=True, error_model="numpy")
# For a kernel's helpers: LLVM pastes them in, so that vectors stay in registers.
inlined = njit(forceinline=True, error_model="numpy", no_cpython_wrapper=True)
