"""Banking's oracle and scripted customer: the usual ones, plus verification and given tools."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from duetbench import Call, Domain, Message, Move, Result, Task, View
from duetbench._domains.banking.official_baselines import ask
from duetbench._domains.formalities import with_formalities
from duetbench.kit import Player, Seat
from duetbench.kit.errands import errand_baselines

_VERIFY = "log_verification"
_RUN = "call_discoverable_user_tool"
_MONEY_TRANSFER = re.compile(
    r"\btransfer(?=(?: of)? (?:\W*\$|(?:the |your |that |this )?(?:\w+ )?(?:balance|funds|money)))"
    r"|(?<=with the )transfer(?! to a)|(?<=this )transfer(?! to a)",
    re.IGNORECASE,
)


def baselines(domain: Domain) -> Mapping[str, Seat]:
    seats = errand_baselines(domain, ask=lambda call: ask(domain.meant(call)))
    return {
        "oracle": _oracle(seats["oracle"]),
        "scripted": _customer(domain, seats["scripted"]),
    }


def _oracle(usual: Seat) -> Seat:
    """An oracle that logs the verification once the customer has said who they are."""

    def seat(task: Task) -> Player:
        verifying = [replace(step, id="") for step in task.solution if step.name == _VERIFY]
        rest = tuple(step for step in task.solution if step.name != _VERIFY)
        expect = (task.expect[0].model_copy(update={"solution": rest}),)

        def due(_task: Task, view: View, _move: Move) -> Move | None:
            said = [e for e in view.events if isinstance(e, Message)]
            introduced = view.mode == "no-user" or sum(e.side == "customer" for e in said) > 1
            if verifying and introduced and not any(map(_is_verification, said)):
                return Move(calls=(verifying[0],))
            return None

        talk = with_formalities(usual, due, _is_verification)
        return talk(task.model_copy(update={"expect": expect}))

    return seat


def _is_verification(message: Message) -> bool:
    return any(call.name == _VERIFY for call in message.calls)


def _customer(domain: Domain, usual: Seat) -> Seat:
    """A customer that runs a tool that the agent names, with the values that the agent gives."""
    every = domain.tools | domain.hidden
    forms = {
        name: tool.spec.parameters
        for name, tool in every.items()
        if (tool.side, tool.kind) == ("customer", "write") and name != _RUN
    }

    def seat(task: Task) -> Player:
        otherwise = usual(task)

        async def play(view: View) -> Move:
            messages = [e for e in view.events if isinstance(e, Message) and not e.calls]
            memory = next((m.private for m in reversed(messages) if m.side == "customer"), None)
            if isinstance(last := view.events[-1], Result):
                # Having done its part, it expects to hear that the request is settled.
                memory = {**(memory or {}), "agreed": not last.error}
                return Move(f"I ran it, and it says: {last.text}", private=memory)
            offered = {tool.name for tool in view.tools}
            for name in (n for n in forms if n in last.text and {n, _RUN} & offered):
                values = _values(last.text, forms[name])
                missing = [p for p in forms[name].get("required", ()) if p not in values]
                step = Call(name, values)
                if name in domain.hidden:
                    step = Call(_RUN, {"discoverable_tool_name": name, "arguments": step.json})
                if not missing and not _has_run(view, step):
                    return Move(calls=(step,))
                if missing and values:
                    wanted = f"Please give me {name} again, with {' and '.join(missing)} too."
                    return Move(wanted, private=memory)
            # The usual customer would take a money "transfer" for a hand-off.
            heard = replace(last, text=_MONEY_TRANSFER.sub("move", last.text))
            return await otherwise(replace(view, tools=(), events=(*view.events[:-1], heard)))

        return play

    return seat


def _has_run(view: View, step: Call) -> bool:
    done = (e.call for e in view.events if isinstance(e, Result) and not e.error)
    return any((call.name, call.arguments) == (step.name, step.arguments) for call in done)


def _values(text: str, schema: Mapping[str, Any]) -> dict[str, Any]:
    """From `name: value`, `name = value` or JSON, whatever Markdown is around them."""
    values: dict[str, Any] = {}
    for name in schema.get("required", ()):
        lead = rf"\b{name}[\"'`* ]*[:=|][\"'`* ]*"
        if schema["properties"][name].get("type") != "string":
            if found := re.search(rf"{lead}\$?(\d+(?:,\d{{3}})*(?:\.\d+)?)", text):
                values[name] = float(found[1].replace(",", ""))
        elif found := re.search(rf"{lead}(\w+(?: [A-Z]\w*)*)", text):
            values[name] = found[1]
    return values
