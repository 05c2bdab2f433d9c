"""Every screen of a study, on a page that follows each save."""
