"""The tables of a result. Each is built once, for its CSV file and for the page."""
