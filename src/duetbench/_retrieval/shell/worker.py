"""The process that runs commands. It is started as a script, and imports nothing of duetbench.

Each line of standard input is a JSON request. It is answered by a line with "reply" and JSON, which
sets it apart from the reports of a crash. The process ends when its input closes, as it does when
the parent ends.
"""

import json
import signal
import sys
from contextlib import suppress
from typing import Any

if __name__ == "__main__":
    sys.path.append(sys.argv[1])  # Where bashkit is installed.

from bashkit import Bash, FileSystem

_HOME = "/knowledge_base"
_STEPS = 100_000
"""Commands, or turns of a loop. bashkit allows no more commands, whatever it is told."""

# Run before each command.
# - bashkit's ls, wc, nl and cut print nothing at all if one of their files is missing, so that
#   `ls *debit* *credit* 2>/dev/null` would hide the credit documents. They get the rest.
# - The real date would contradict a domain's own, and `sleep` would hold up other episodes.
_PRELUDE = r"""
_skipping_missing_files() {
    local _kept=() _status=0 _word
    for _word in "$@"; do
        if [[ $_word != -* && $_word == *[[:alnum:]]* && ($_word == *.md || $_word == *'*'*) ]]
        then
            if [[ ! -e $_word ]]; then
                echo "$1: $_word: No such file or directory" >&2
                if [[ $1 == ls ]]; then _status=2; else _status=1; fi
                continue
            fi
            local _found=yes
        fi
        _kept+=("$_word")
    done
    if [[ $_status == 0 || ${_found-} ]]; then command "${_kept[@]}" || return; fi
    return $_status
}
ls() { _skipping_missing_files ls "$@"; }
wc() { _skipping_missing_files wc "$@"; }
nl() { _skipping_missing_files nl "$@"; }
cut() { _skipping_missing_files cut "$@"; }
date() { echo "date: not available in this shell" >&2; return 127; }
sleep() { :; }
RANDOM=0
"""


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # What Ctrl-C stops is for the parent to decide.
    folder = FileSystem()
    reply: dict[str, Any]
    for line in sys.stdin.buffer:
        request = json.loads(line)
        if "files" in request:
            _limit_memory(request["memory"])
            try:
                folder, reply = _folder_of(request["files"]), {"error": None}
            except RuntimeError as error:
                reply = {"error": str(error)}
        else:
            reply = _execute(folder, **request)
        print("\nreply", json.dumps(reply), flush=True)


def _folder_of(files: dict[str, str]) -> FileSystem:
    folder = FileSystem()
    for entry in folder.read_dir("/"):  # A new one comes with /dev, /home and /tmp.
        folder.remove(f"/{entry['name']}", recursive=True)
    for name, text in files.items():
        folder.write_file(f"/{name}", text.encode(errors="replace"))
    writer = Bash(cwd=_HOME)
    writer.mount(_HOME, folder)
    writer.execute_sync("touch -t 200001010000 . *")  # So that `ls -l` never varies.
    return folder


def _execute(
    folder: FileSystem, command: str, seconds: float, wall_seconds: float, characters: int
) -> dict[str, Any]:
    """Each command gets a new interpreter, so that nothing carries over."""
    bash = Bash(
        cwd=_HOME,
        env={"LC_ALL": "C.UTF-8"},
        readonly_filesystem=True,
        max_commands=_STEPS,
        max_loop_iterations=_STEPS,
        max_memory=characters,
        timeout_seconds=wall_seconds if hasattr(signal, "setitimer") else seconds,
    )
    bash.mount(_HOME, folder)
    bash.execute_sync(_PRELUDE)
    _die_after_cpu(seconds)
    result = bash.execute_sync(command)
    _die_after_cpu(0)
    return result.to_dict()


def _die_after_cpu(seconds: float) -> None:
    """0 cancels it. A handler in Python would not get to run while bashkit is busy."""
    if hasattr(signal, "setitimer"):
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_PROF, seconds)


def _limit_memory(size: int) -> None:
    """Where the system allows it. A crash is expected now and then, and leaves no core file."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        _, ceiling = resource.getrlimit(resource.RLIMIT_DATA)
        resource.setrlimit(resource.RLIMIT_DATA, (size, ceiling))


if __name__ == "__main__":
    main()
