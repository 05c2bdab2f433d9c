"""The two files that a lab edits, and the trial schedule that follows from them."""
