"""Running the product as a user does."""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from duetbench._commands.cli import main
from duetbench._results.folder.run_folder import RunFolder

DUET = [sys.executable, "-m", "duetbench"]


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def words(self):
        """Both streams, however the terminal wrapped them."""
        return " ".join((self.out + self.err).split())


def in_process(capsys, *arguments):
    status = main([str(argument) for argument in arguments])
    return Ran(status, *capsys.readouterr())


def in_subprocess(*arguments, command=DUET, **options):
    done = subprocess.run(
        [*command, *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        stdin=subprocess.DEVNULL,
        **options,
    )
    return Ran(done.returncode, done.stdout, done.stderr)


def records(folder):
    return list(RunFolder(Path(folder)).records())


def played(folder):
    """All of a run that must not depend on how it was scheduled or interrupted."""
    untimed = {
        "events": {"__all__": {"usage": {"seconds", "requests", "unpriced", "presumed_dollars"}}}
    }
    kept = {"id", "seed", "task", "events", "grade"}
    return {
        (record.task_id, record.trial): record.model_dump(include=kept, exclude=untimed)
        for record in records(folder)
    }


def said(body):
    """How many replies the model has given in the conversation that a request holds."""
    messages = body["messages"]
    greeted = len(messages) > 1 and messages[1]["role"] == "assistant" and messages[1]["content"]
    return sum(message["role"] == "assistant" for message in messages) - bool(greeted)


def script(**replies):
    """A `respond` that gives each model its replies in turn, and then repeats the last."""

    def respond(body):
        turns = replies[body["model"]]
        reply = turns[min(said(body), len(turns) - 1)]
        return {"content": reply} if isinstance(reply, str) else reply

    return respond


def models(server, *roles, **args):
    """The options that seat the server's models, each named after its role."""
    options = {"no_preflight": True, "trials": 1}
    for role in roles or ("agent", "customer"):
        options |= {role: role, f"{role}_url": server.url, f"{role}_args": {"retries": 0, **args}}
    return options


def flags(options):
    """Python options as command-line flags."""
    for name, value in options.items():
        yield "--" + name.replace("_", "-")
        if value is not True:
            yield json.dumps(value) if isinstance(value, dict) else str(value)
