"""Results as a page, with its figures and tables."""
