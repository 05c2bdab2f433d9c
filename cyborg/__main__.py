"""`python -m cyborg`."""

from cyborg.cli.app import main

main()
