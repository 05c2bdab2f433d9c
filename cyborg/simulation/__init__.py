"""Simulated people and amplifiers."""
