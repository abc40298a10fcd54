"""What `duet serve` prints, and how it stops."""

import asyncio
import signal
from contextlib import suppress

from duetbench._commands.cli.commands import offering_data, show_summary
from duetbench._commands.cli.console import err, say, warnings_shown
from duetbench._commands.cli.progress import progress_bar
from duetbench._commands.serve import ServedRun
from duetbench._results.scores.summary import Summary
from duetbench._results.scores.tally import headline_basis
from duetbench._runs.settings import ServeOptions


@warnings_shown()
def serve(options: ServeOptions, as_json: bool) -> int:
    def announce() -> None:
        say(f"POST {server.url}/episodes starts an episode. Ctrl-C stops the server.")

    async def until_stopped() -> Summary:
        for number in (signal.SIGINT, signal.SIGTERM):
            with suppress(NotImplementedError):  # On Windows Ctrl-C cancels, which also saves.
                asyncio.get_running_loop().add_signal_handler(number, server.stop)
        with progress_bar(err, headline_basis(server.suite.official)) as progress:
            return await server.finish(progress)

    server = offering_data(lambda: ServedRun(options, announce))
    summary = asyncio.run(until_stopped())
    status = show_summary(summary, as_json)
    resume = f"Run the same command with --out {summary.path} to serve the rest."
    say(resume if summary.ungraded else f"Saved in {summary.path}")
    return status
