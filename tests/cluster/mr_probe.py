"""Squares numbers kept in the store, using every compiled library that real tasks need."""

import sys

from mrjob.job import MRJob


class Probe(MRJob):
    def mapper(self, _, uri):
        import av
        import cv2
        import numba
        import numpy

        import reelsift
        from reelsift.store.filesystem import filesystem_for

        number = int(filesystem_for(uri).read(uri))
        yield f"square of {number}", numba.njit(lambda x: x * x)(number)
        for module in (av, cv2, numba, numpy, reelsift, sys.modules["os"]):
            yield "modules", module.__file__

    def reducer(self, key, values):
        yield key, sorted(set(values))


if __name__ == "__main__":
    Probe.run()
