"""`duet view`."""

from collections.abc import Callable
from pathlib import Path


def view(
    path: Path, /, *, port: int = 0, data: Path | None = None, no_browser: bool = False
) -> int:
    """Read a run in the browser, also a large one or one that is still going.

    Parameters
    ----------
    path
        A run folder, or a tau2-bench results file or folder.
    port
        The port on 127.0.0.1. With 0, a free one is taken.
    data
        The official data, with which tau2-bench results are graded.
    no_browser
        Only print the address.
    """
    import asyncio
    import signal
    import threading
    import webbrowser
    from contextlib import suppress

    from duetbench._commands.output.console import say, warnings_shown
    from duetbench._commands.view import site
    from duetbench._results.opening import open_results

    async def until_stopped() -> None:
        stopped = asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            with suppress(NotImplementedError):  # On Windows Ctrl-C cancels.
                asyncio.get_running_loop().add_signal_handler(number, stopped.set)
        async with report.open() as address:
            say(f"The report is at {address} until Ctrl-C.")
            if not no_browser:  # Some browsers return only when they are closed.
                threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
            await stopped.wait()

    with warnings_shown(), site(open_results(path), port, data) as report:
        asyncio.run(until_stopped())
    return 0


COMMANDS: tuple[Callable[..., int], ...] = (view,)
