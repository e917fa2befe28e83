"""Generates forms and receipts, and trains the layout prior on them: `python -m pretraining.train`."""
