"""Delta Lake, which is only a target: Parquet files and a log, in a folder or an object store."""
