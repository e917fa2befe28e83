"""The entry point. Nothing heavy is imported until the arguments are known to be good."""

import sys
from collections.abc import Sequence

from laser_cli.arguments import build_parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Exit status: 0 if all went well, 1 if some documents failed, 2 if the command could not run."""
    options = build_parser().parse_args(arguments)
    try:
        from laser_cli import commands, demo

        return commands.run(getattr(demo if options.command == "demo" else commands, options.command), options)
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return 130
