"""Writing files: for their owner alone, and whole or not at all."""
