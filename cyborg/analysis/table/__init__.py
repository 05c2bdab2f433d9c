"""The one tidy table, a row for each member and trial, and how it is read."""
