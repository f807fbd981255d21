"""Chromosomes, columns, the probes table and intervals: plain data, and no model."""
