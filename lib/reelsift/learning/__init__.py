"""Classifiers, and the fusion and calibration of their scores."""

from numba import njit

# A kernel whose sums LLVM may reorder, and so vectorise. The order depends on a row's length
# alone, whereas BLAS rounds a row differently from one batch to the next.
summing = njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "nsz"})
