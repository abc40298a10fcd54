"""The `duet` command."""

from duetbench._commands.cli.app import main

__all__ = ["main"]
