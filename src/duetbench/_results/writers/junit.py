"""A summary as JUnit XML, for CI."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from duetbench._results.scores.summary import Summary
from duetbench._results.writers.gate import reasons, stated, trials_passed
from duetbench._results.writers.text import inert


def junit(summary: Summary) -> bytes:
    """A test case for each requirement, and one for each task, which passes if every trial did."""
    root, domain = Element("testsuites", name="duetbench"), inert(str(summary.setup.get("domain")))
    if summary.gate:
        suite = SubElement(root, "testsuite", name=f"{domain} gate")
        for one in summary.gate.requirements:
            case = SubElement(suite, "testcase", classname=f"{domain}.gate", name=one.requirement)
            if one.status != "met":
                kind = "failure" if one.status == "not met" else "error"
                SubElement(case, kind, message=stated(one)).text = summary.gate.evidence
    suite = SubElement(root, "testsuite", name=f"{domain} tasks")
    for task_id, task in summary.tasks.items():
        case = SubElement(suite, "testcase", classname=f"{domain}.tasks", name=inert(task_id))
        text = inert("\n".join(reasons(task)))
        if task.passed < task.planned:
            kind = "failure" if task.passed < task.graded else "error"
            SubElement(case, kind, message=trials_passed(task)).text = text
        elif text:
            SubElement(case, "system-out").text = text
    for group in (*root, root):
        for name, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
            group.set(name, str(len(group.findall(f".//{tag}"))))
    indent(root)
    return bytes(tostring(root, encoding="utf-8", xml_declaration=True)) + b"\n"
