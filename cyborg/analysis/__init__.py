"""After the fact: vote tables, and recordings from any program."""
