"""`python -m explorer` is the `injector-explorer` command."""

from explorer.cli import main

main()
