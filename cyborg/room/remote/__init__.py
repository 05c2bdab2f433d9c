"""Seats on other PCs: what the operator's PC serves them, and what they run."""
