import sys

from duetbench._commands.cli import main

sys.exit(main())
