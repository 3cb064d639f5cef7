"""``python -m exactorder``."""

import sys

from exactorder.cli import main

if __name__ == "__main__":
    sys.exit(main())
