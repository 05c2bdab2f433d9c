"""Reads tables as people and spreadsheets save them."""
