"""Where things are kept: file systems, Parquet tables and snapshots."""
