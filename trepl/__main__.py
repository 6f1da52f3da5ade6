import sys

from trepl.cli import main

sys.exit(main())
