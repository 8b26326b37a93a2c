"""A table in pieces, be they of one file or of many, in memory or on a cluster."""
