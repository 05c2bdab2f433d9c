"""One person's recordings as one run of samples with events, for export and the API."""
