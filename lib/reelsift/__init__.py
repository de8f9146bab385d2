"""Search large video collections with MapReduce."""
