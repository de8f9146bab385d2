"""The Python API. The command line is a thin front over it.

What needs OpenCV or numba is imported where it is used, so that `status` starts quickly.
"""

from reelsift.collection.detecting import Detecting
from reelsift.collection.keeping import Keeping
from reelsift.collection.searching import Searching


class Collection(Keeping, Searching, Detecting):
    """The videos in one store: a folder, or an hdfs://, webhdfs:// or s3:// URI."""
