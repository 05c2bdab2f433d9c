"""What any program needs: files, people's tables, errors and plugins."""
