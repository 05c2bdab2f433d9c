"""After the fact: from sessions or a vote table to one tidy table, findings and a report."""
