"""Whole sessions: the roles' shells and their supervisor, simulation on a virtual clock, replay."""
