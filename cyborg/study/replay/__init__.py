"""Computes a recorded session again: to verify it, or with other settings."""
