"""Groups that are formed after the fact, from people who share trials."""
