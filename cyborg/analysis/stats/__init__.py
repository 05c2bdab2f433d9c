"""The statistics of an analysis: arrays in, records out."""
