"""`python -m cardgym` is the `cardgym` command."""

import sys

from cardgym.cli import main

if __name__ == "__main__":
    sys.exit(main())
