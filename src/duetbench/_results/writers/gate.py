"""A gate's result in words, as Markdown for a pull request, and as JUnit XML."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from duetbench._results.scores.gate import RequirementResult
from duetbench._results.scores.summary import Summary
from duetbench._results.scores.tally import TaskResult
from duetbench._results.writers.text import inert, percent

_TASKS_SHOWN = 10
_FINDINGS_SHOWN = 3


def gate_lines(summary: Summary) -> list[str]:
    """The verdict, each requirement, and what went wrong unless the gate is met."""
    assert summary.gate, "only a run with requirements has a gate"
    lines = [f"Gate {summary.gate.status}", *(f"  {_stated(r)}" for r in summary.gate.requirements)]
    if summary.gate.status != "met":
        troubled = _troubled(summary)
        for task_id, task in troubled[:_TASKS_SHOWN]:
            lines += [
                f"{task_id}: {_trials_passed(task)}",
                *(f"  {line}" for line in _reasons(task)),
            ]
        if len(troubled) > _TASKS_SHOWN:
            lines.append(f"{len(troubled) - _TASKS_SHOWN} more tasks: see `duet grade`.")
    return [*lines, *_overrules(summary), summary.gate.evidence]


def markdown(summary: Summary) -> str:
    setup, gate = summary.setup, summary.gate
    players = [
        f"{role} {_escaped(player['name'])}" + " (a baseline)" * (player["kind"] == "baseline")
        for role in ("agent", "customer", "judge")
        if isinstance(player := setup.get(role), dict)
    ]
    title = f"gate {gate.status}" if gate else "scores"
    title += "".join(f" ({label})" for label in summary.labels)
    blocks = [
        f"## duetbench, {_escaped(str(setup.get('domain')))}: {title}",
        "; ".join([f"{summary.graded} of {summary.planned} episodes graded", *players]) + ".",
    ]
    if gate:
        blocks += [
            "\n".join(f"- {_escaped(_stated(r))}" for r in gate.requirements),
            *map(_escaped, _overrules(summary)),
            gate.evidence,
        ]
    rows = [
        [f"pass^{k}"]
        + [
            f"{percent(s.pass_hat_k[k])} ({' to '.join(map(percent, s.pass_hat_k_interval[k]))})"
            for s in summary.scores.values()
        ]
        for k in summary.headline.pass_hat_k
    ]
    blocks.append(_table(["", *(f"{name} (95% interval)" for name in summary.scores)], rows))
    if conduct := summary.conduct:
        blocks.append(f"Conduct: {conduct.clean} of {conduct.checked} episodes kept every rule.")
    if audit := summary.customer_audit:
        blocks.append(
            f"Customer errors in {percent(audit.errors.rate)} of episodes, and critical ones in "
            f"{percent(audit.critical.rate)}."
        )
    if troubled := _troubled(summary):
        rows = [
            [_escaped(task_id), _trials_passed(task), "<br>".join(map(_escaped, _reasons(task)))]
            for task_id, task in troubled[: 5 * _TASKS_SHOWN]
        ]
        blocks.append(_table(["Task", "Result", "First problem"], rows))
        if len(troubled) > len(rows):
            blocks.append(f"{len(troubled) - len(rows)} more tasks have problems.")
    return "\n\n".join([*blocks, *map(_escaped, summary.notes)]) + "\n"


def junit(summary: Summary) -> bytes:
    """A test case for each requirement, and one for each task, which passes if every trial did."""
    root, domain = Element("testsuites", name="duetbench"), inert(str(summary.setup.get("domain")))
    if summary.gate:
        suite = SubElement(root, "testsuite", name=f"{domain} gate")
        for one in summary.gate.requirements:
            case = SubElement(suite, "testcase", classname=f"{domain}.gate", name=one.requirement)
            if one.status != "met":
                kind = "failure" if one.status == "not met" else "error"
                SubElement(case, kind, message=_stated(one)).text = summary.gate.evidence
    suite = SubElement(root, "testsuite", name=f"{domain} tasks")
    for task_id, task in summary.tasks.items():
        case = SubElement(suite, "testcase", classname=f"{domain}.tasks", name=inert(task_id))
        reasons = inert("\n".join(_reasons(task)))
        if task.passed < task.planned:
            kind = "failure" if task.passed < task.graded else "error"
            SubElement(case, kind, message=_trials_passed(task)).text = reasons
        elif reasons:
            SubElement(case, "system-out").text = reasons
    for group in (*root, root):
        for name, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
            group.set(name, str(len(group.findall(f".//{tag}"))))
    indent(root)
    return bytes(tostring(root, encoding="utf-8", xml_declaration=True)) + b"\n"


def _overrules(summary: Summary) -> Iterator[str]:
    for one in summary.gate.requirements if summary.gate and summary.overrules else ():
        if one.verdict == "overruled":
            yield f"{one.requirement} counts the verdicts as a person overruled them."
        elif one.verdict != "conduct":
            yield f"{one.requirement} goes by the {one.verdict} verdict, without overrules."


def _stated(one: RequirementResult) -> str:
    text = f"{one.requirement} is {one.status}: {percent(one.value)}"
    if one.ceiling > one.value:
        text += f", and at most {percent(one.ceiling)} with what is not graded"
    return f"{text} (95% interval {' to '.join(map(percent, one.interval))})"


def _troubled(summary: Summary) -> list[tuple[str, TaskResult]]:
    """Tasks that the agent failed come before those that are only ungraded."""
    tasks = [(task_id, task) for task_id, task in summary.tasks.items() if task.example]
    return sorted(tasks, key=lambda pair: pair[1].passed == pair[1].graded)


def _trials_passed(task: TaskResult) -> str:
    text, ungraded = f"{task.passed} of {task.planned} trials passed", task.planned - task.graded
    return f"{text}, {ungraded} ungraded" if ungraded else text


def _reasons(task: TaskResult) -> Iterator[str]:
    if score := task.example:
        # What cut the episode short, the broken rules, then the rest.
        findings = sorted(score.findings, key=lambda f: (f.kind != score.ending, not f.rule))
        for finding in findings[:_FINDINGS_SHOWN]:
            step = finding.place and f", {finding.place}"
            kind = finding.kind.replace("_", " ")
            yield f"trial {score.trial}{step}, {finding.party}, {kind}: {finding.detail[:400]}"


def _table(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def _escaped(text: str) -> str:
    """As a code span where it could be markup, a link or a mention, which escapes do not stop."""
    text = " ".join(inert(text).split())
    if not re.search(r"[\\`*_\[\]<>|#@&~$!]|://|www\.|^[-+\d]", text):
        return text
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text.replace('|', '¦')} {fence}"
