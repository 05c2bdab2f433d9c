"""`cyborg doctor`: tries one PC, and writes a report that a lab can send to the developers."""
