"""`python -m hopcite` is the same as `hopcite`."""

from hopcite.interfaces.cli.app import main

main()
