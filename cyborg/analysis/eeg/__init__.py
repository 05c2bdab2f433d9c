"""What the decoders read from the EEG, and the controls for it."""
