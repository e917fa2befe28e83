"""The `laser-hf` command: arguments and printing only."""
