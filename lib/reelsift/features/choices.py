"""Every extractor that a preset can name."""

from reelsift.features.dense_motion import DenseMotion
from reelsift.features.embedding import Embedding
from reelsift.features.lbp import BinaryPatterns
from reelsift.features.local import LocalFeatures
from reelsift.features.mfcc import Cepstra
from reelsift.features.stip import SpaceTimePoints

AnyExtractor = LocalFeatures | BinaryPatterns | SpaceTimePoints | DenseMotion | Cepstra | Embedding
