"""What a session's messages mean. Every role, view, table and report reads it from here."""
