"""What is kept on disk: XDF, a session's folder and tables, the study."""
