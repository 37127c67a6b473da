"""The entry point of `python -m notelith.cli`."""

import sys

from notelith.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
