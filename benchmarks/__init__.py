"""Measures the figures in docs/results.md and docs/speed.md, and writes them there."""
