"""Stimulus sets: their manifest and images, imported or drawn."""
