"""From raw EEG to the probability that a response was right."""
