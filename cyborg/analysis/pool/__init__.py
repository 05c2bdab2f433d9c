"""Sessions or a vote table, as the same people on the same scenes."""
