"""The machine's vote on a scene."""
