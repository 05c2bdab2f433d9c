"""The default decoder. docs/explanation/equations.md has its equations."""
