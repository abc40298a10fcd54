import random
import re
import string
from dataclasses import replace

import pytest

from duetbench._core.episode.documents import Document
from duetbench._retrieval import patterns
from duetbench._retrieval.patterns import OverLimit
from duetbench._retrieval.shell import laid_out, run
from duetbench._retrieval.suites import with_retrieval
from tests.retrieval.commands import differences, generated, has_gnu_tools
from tests.retrieval.shop import DOCUMENTS, SHOP, ask, shop
from tests.support.outside import need

_LINES = [
    "## {0} fees", "", "", "- **{0}**: ${1}.00 a month", "| {0} | {1}% | yes |",
    "{1}. Waiting takes {1} days (or less).", "The {0} card – it's an option for a café and a bar.",
    "  Ask the {0} desk:\tsee form_{1}.",
]  # fmt: skip


def drawn_documents():
    dice = random.Random(0)
    for number in range(24):
        tier = dice.choice(["Gold", "Silver", "Blue"])
        lines = [dice.choice(_LINES).format(tier, dice.randint(1, 120)) for _ in range(14)]
        text = "\n".join(lines) + "\n" * (number % 2)
        yield Document(f"doc_{tier.lower()}_{number:03}", f"{tier} terms", text)


def shell(command):
    return ask(shop("terminal_use"), "shell", command=command)


@pytest.mark.slow
def test_output_and_status_are_those_of_the_gnu_tools(tmp_path):
    need(has_gnu_tools(), "Bash and the GNU tools are not installed")
    files, folder = laid_out([*drawn_documents()]), tmp_path / "base"
    folder.mkdir()
    assert list(differences(generated(files, 0, 400), files, folder)) == []


def test_each_document_is_a_file_and_the_index_lists_them():
    assert shell("cat lockers__old_.md").text == f"# Lockers\n\n{DOCUMENTS[3].content}"
    assert "- **lockers__old_.md** - Lockers\n" in shell("cat INDEX.md").text
    listed = shell("cd /knowledge_base && ls -l pool.md").text
    assert listed == "-r--r--r-- 1 kb_user kb_group 70 Jan  1 00:00 pool.md\n"


def test_ids_that_would_share_a_file_name_do_not():
    alike = [Document(name, "T", name) for name in ("a b", "a_b", "INDEX", "../x", "-rf", ".")]
    files = laid_out(alike)
    assert len(files) == len(alike) + 1
    assert run("grep -l T *", files).output.count("\n") == len(files)


def test_no_match_and_a_typing_error_are_answers_that_do_not_count_as_failed_calls():
    nothing, typo = shell("grep -r zebra ."), shell("cat pol.md")
    assert "Nothing matched" in nothing.text
    assert typo.text == "Error (exit code 1): cat: pol.md: No such file or directory\n"
    assert not nothing.error
    assert not typo.error


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("awk '{print}' pool.md 2>/dev/null | head", "awk: not available"),
        ("ls | xargs rm", "rm: not available"),
        ("find . -delete", "-delete is not available"),
        ("sed -i s/a/b/ pool.md", "-i is not available"),
        ("sed -n 'w out' pool.md", "only p, d, q"),
        ("sort -o pool.md pool.md", "-o is not available"),
        ("echo x > pool.md", "read-only"),
        ("cat <<END", "not available"),
        ("case a in a) ls;; esac", "not available"),
        ("ls &", "background"),
        ("echo `ls`", "only $NAME"),
        ('grep "$5" *.md', "single quotes"),
        ("echo 'a", "never closed"),
        ("ls |", "syntax error"),
    ],
)
def test_what_it_cannot_do_is_refused_in_words(command, said):
    assert said in shell(command).text


def test_an_unknown_command_lets_the_fallback_run():
    assert shell("rg -l cap || grep -l cap *.md").text.startswith("pool.md\n")


def test_it_sees_neither_the_disk_nor_the_environment(tmp_path, monkeypatch):
    (tmp_path / "answers.md").write_text("canary", encoding="utf-8")
    monkeypatch.setenv("HIDDEN", "canary")
    for path in "answers.md", tmp_path / "answers.md", f"../{tmp_path.name}/answers.md":
        tries = (
            f"cat {path}; cat < {path}; grep -r nary {tmp_path}; cd {tmp_path}; cat *; echo $HIDDEN"
        )
        assert "canary" not in shell(tries).text
    assert "answers.md" not in shell(f"ls . .. {tmp_path}; find {tmp_path}; echo {tmp_path}/*").text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("tool", "text", "said"),
    [
        ("grep", r"(a|aa)+\1b$", "too long"),
        ("grep", "((a{999}){999}){999}", "too large"),
        ("grep", "(" * 30 + "a" + ")+" * 30, "too large"),
        ("grep", "((?R))", "not allowed"),
        ("grep", "(" * 5000 + ")" * 5000, "too deeply"),
        ("shell", r"grep -E '(a|aa)+\1b$' *", "too long"),
        ("shell", r"sed -E 's/(a|aa)+\1b$//' long.md", "too long"),
        ("shell", "grep -E 'a{999}{999}{999}' *", "too large"),
        ("shell", "for a in {1..999}; do for b in {1..999}; do true; done; done", "too long"),
        ("shell", "while true; do true; done", "too long"),
        ("shell", "grep $(printf %s {1..9999}) *", "longer than"),
        ("shell", "echo {1..999999999}", "too (much|long)"),
        ("shell", "x=aaaa; for n in {1..99}; do x=$x$x; done", "too much"),
        ("shell", "cat long.md" + " | sed 's/.*/&&&&&&&&&&/'" * 12, "too (much|long)"),
        ("shell", "xargs " * 2000, "too deeply"),
        ("shell", "echo " * 9000, "longer than"),
    ],
    ids=lambda value: value[:30],
)
def test_a_runaway_ends_with_a_tool_error(tool, text, said, monkeypatch):
    # A case about another limit must not race the clock.
    monkeypatch.setattr(patterns, "SECONDS", 0.3 if re.search(said, "too long") else 60)
    long = replace(SHOP, documents=[Document("long", "Long", "a" * 200 + "c b")])
    suite = with_retrieval(long, "grep_only" if tool == "grep" else "terminal_use")
    ended = ask(suite, tool, **{"pattern" if tool == "grep" else "command": text})
    assert ended.error
    assert re.search(said, ended.text)


def test_long_output_is_cut_and_says_so():
    text = shell("for n in {1..400}; do cat *; done").text
    assert len(text) < 101_000
    assert "Cut off" in text


@pytest.mark.slow
def test_garbled_commands_never_crash_it():
    files, dice = laid_out([*drawn_documents()][:4]), random.Random(1)
    for command in generated(files, 1, 1500):
        letters = list(command)
        for _ in range(dice.randint(1, 4)):
            letters[dice.randrange(len(letters))] = dice.choice(
                [*string.punctuation, *" 09é\n", ""]
            )
        try:
            report = run("".join(letters), files).report()
        except OverLimit:
            continue
        assert report.encode()
