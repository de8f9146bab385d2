"""From descriptors to words, compact codes and histograms."""
