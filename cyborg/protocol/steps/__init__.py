"""The kinds of step that a trial is made of. Each describes itself to the rest of the program."""
