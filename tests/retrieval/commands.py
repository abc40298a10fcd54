"""Seeded shell commands, and what Bash and the GNU tools make of them."""

import random
import re
import shutil
import subprocess
from shlex import quote

from duetbench._retrieval.shell import run

_EXPRESSIONS = [
    "^#", "^## ", "^$", r"\.$", "[0-9][0-9]*", r"\$[0-9]", "[[:upper:]][[:lower:]]*", "^[-*] ",
    "[^a-z ]", r"\<{0}", r"{0}\>", r"\b{0}\b", "{0}.*{1}", "^{0}", "{0}$", "{0}s*", r"\w*ing",
    r"{0}\s{1}", "[]%[]", "*{0}", "a^", r"\*\*", "{0}[[:space:]]*", ".", "", "(", "{0}|{1}",
]  # fmt: skip
_BASIC = [r"{0}\|{1}", r"\({0}\|{1}\)s\?", r"[0-9]\{{2,\}}", r"\(.\)\1", r"[0-9]\+%", r"\({0}"]
_EXTENDED = [
    "{0}|{1}", "({0}|{1})s?", "[0-9]{{2,3}}", r"\$[0-9,]+(\.[0-9]{{2}})?", "(a|an|and)", r"(.)\1",
    ".{{0,12}}{0}.{{0,12}}", "{0}+?", "[0-9]+ (day|days)", r"\({0}", "{{", "^(#|-)+ ",
]  # fmt: skip
_PERL = [r"\d+%", r"\$\K\d+", r"{0}(?= )", r"(?i){0}.*?\s", r"(?<=the )\w+"]
_GREP_BY_NAME = """
grep() {
    if [[ $1 == -r* && ${@: -1} == . ]]; then set -- "${@:1:$#-1}" ./*; fi
    command grep "$@"
}
"""
"""GNU's `grep -r .` goes in the order of the disk, and the shell's in order of name."""

KNOWN_DIFFERENCES = {
    "`ls -a` leaves out . and ..": r"\bls -a",
    "`ls -r` and `ls -S` are refused": r"\bls (-. )?-[rS]",
    "`ls` keeps the order of the files that it is given": r"\bls [^|;&]*\.md \S*\.md",
    "`wc` pads the counts of standard input": r"\bwc [^|;&]*<",
    "`wc` has no total if only one of its files exists": r"\bwc [^|;&]*(absent|\{)",
    "`cut` and `tr` count characters, not bytes": r"\bcut -[bc]|\btr -cs",
    "`grep` ranks -c, -l and -L otherwise": r"\bgrep [^|;&]*-[clL] (\S+ )?-[clL] ",
    "`grep -E '{'` matches every line": r"\bgrep -E [^|;&]*'\{'",
    "`sed` takes the first alternative, not the longest": r"\bsed -E 's/\(a\|an\|and\)",
}
"""Ways in which the shell differs from GNU, each with a pattern for the commands it can affect."""


def known_difference(command, theirs, ours):
    if theirs == (ours.output, 123) and "xargs" in command:
        return "`xargs` has its command's status, not 123"
    return next(
        (kind for kind, sign in KNOWN_DIFFERENCES.items() if re.search(sign, command)), None
    )


def has_gnu_tools():
    def is_gnu(tool):
        asked = [tool, "--version"]
        return shutil.which(tool) and b"GNU" in subprocess.run(asked, capture_output=True).stdout

    return all(map(is_gnu, ["bash", "grep", "sed", "find", "xargs", "sort"]))


def differences(commands, files, folder):
    """Each command whose output or status is not GNU's, with both."""
    for name, text in files.items():
        (folder / name).write_bytes(text.encode())
    script = _GREP_BY_NAME + "".join(
        f"(eval {quote(c)}) </dev/null; printf '\\1%s\\2' $?\n" for c in commands
    )
    printed = subprocess.run(
        ["bash", "--norc"],
        input=script.encode(),
        cwd=folder,
        env={"LC_ALL": "C.UTF-8", "PATH": "/usr/bin:/bin"},
        capture_output=True,
    ).stdout
    theirs = re.findall(rb"(?s)(.*?)\x01(\d+)\x02", printed)
    for command, (output, status) in zip(commands, theirs, strict=True):
        ours = run(command, files)
        if (ours.output, ours.status) != (output.decode(errors="replace"), int(status)):
            yield command, (output.decode(errors="replace"), int(status)), ours


def generated(files, seed, count):
    maker = _Maker(files, seed)
    return [maker.line() for _ in range(count)]


class _Maker:
    def __init__(self, files, seed):
        self.dice = random.Random(seed)
        self.names = list(files)
        self.words = re.findall(r"[A-Za-z]{3,}", " ".join(files.values()))

    def one(self, *choices):
        return self.dice.choice(choices)

    def some(self, flags, most=2):
        return " ".join(self.dice.sample(flags.split(), self.dice.randint(0, most)))

    def number(self):
        return self.one(1, 1, 2, 3, 5, 8, 20)

    def word(self):
        return self.one(str, str, str.lower, str.upper)(self.dice.choice(self.words))

    def file(self):
        return self.one("", "", "", "./") + self.dice.choice(self.names)

    def glob(self):
        name = self.dice.choice(self.names)
        cut = self.dice.randint(len(name) // 2, len(name) - 4)
        return self.one(
            f"{name[:cut]}*", f"*{name[cut:]}", f"{name[:-4]}?.md", f"{name[:-4]}[1-3].md"
        )

    def paths(self):
        file, stem = self.file, self.dice.choice(self.names)[:-4]
        return self.one(
            file(), file(), f"{file()} {file()}", self.glob(), self.glob(), f"{file()} absent.md",
            f"{stem}{{1,2}}.md", f"{stem}{{1..3}}.md", f'"{file()}"',
        )  # fmt: skip

    def pattern(self, pool):
        return self.dice.choice(pool).format(self.word(), self.word())

    def grep(self):
        syntax, pool = self.one(
            ("", ["{0}"]), ("", _EXPRESSIONS), ("", _BASIC), ("-E", _EXPRESSIONS),
            ("-E", _EXTENDED), ("-F", ["{0}", "$", ".", "**", "(", "{0} {1}"]), ("-P", _PERL),
        )  # fmt: skip
        flags = self.some("-i -i -n -v -w -x -c -l -L -o -h -H -s -q -in --color=never", 3)
        n = self.number()
        around = self.one("", "", "", f"-A {n}", f"-B{n}", f"-C {n}", f"-m {n}", "-1", "-m1 -A2")
        pattern = quote(self.pattern(pool))
        if syntax != "-P" and self.dice.random() < 0.15:
            pattern += f" -e {self.word()}"
        return f"grep {syntax} {flags} {around} -e {pattern}"

    def sed(self):
        n, m, word = self.number(), self.number(), self.word()
        basic, extended = self.pattern(_BASIC[:-1]), self.pattern(_EXTENDED[:-2])
        return "sed " + self.one(
            f"-n '{n},{m}p'", f"-n {n}p", "-n '$p'", f"-n '{n},$p'", f"-n '/{word}/Ip'",
            f"-n '/^##/,+{n}p'", "-n '/^## /,/^$/p'", f"-n '{n}p;{m}p'", f"'{n}q'", "'/^$/d'",
            f"-n '/{word}/!p'", f"-n '/{word}/{{=;p}}'", f"'s/{word}/[&]/g'", "'s/^#* *//'",
            f"-n 's/{basic}/<&>/p'", f"-E 's/{extended}/_/g'", f"-s -n '1,{n}p'", f"'1,{n}d'",
            r"-E 's|([a-z]+) ([a-z]+)|\2 \1|2'", f"-n -e 1p -e '/{word}/,{m}p'", "'s/#*/-/2'",
        )  # fmt: skip

    def filter(self):
        n, m = self.number(), self.number()
        key = self.one("", "", "-k2", "-t: -k2,2n", "-t ' ' -k2,3", "-k1,1nr -k2", "-t_ -k3")
        return self.one(
            self.grep, self.grep, self.grep, self.sed, self.sed,
            lambda: "cat " + self.some("-n", 1),
            lambda: "nl " + self.some("-ba", 1),
            lambda: "head " + self.one("", f"-{n}", f"-n {n}", f"-n -{n}", f"-c {n}0", f"-qn{n}"),
            lambda: "tail " + self.one("", f"-n {n}", f"-n +{n}", f"-c {n}0", f"-v --lines={n}"),
            lambda: "wc " + self.some("-l -w -c"),
            lambda: f"sort {self.some('-r -n -u -f -s')} {key}",
            lambda: "cut " + self.one(
                f"-d: -f{n}", f"-d ' ' -f {n},{m}", f"-d_ -f{n}-", f"-s -d'|' -f-{n}", f"-b 1-{n}0"
            ),
        )()  # fmt: skip

    def stage(self):
        """Bytes are cut only at the end of a pipe: GNU takes half a character for binary data."""
        while re.search(r"-[cb] \d", stage := self.filter()) and not stage.startswith("grep"):
            pass
        return self.one(
            stage, stage, stage, stage, f"sort | uniq {self.some('-c -d -u -i')}",
            "tr " + self.one(
                "a-z A-Z", "-d '*#'", r"-s ' ' '\n'", r"-cs '[:alpha:]' '\n'", r"'\n' ' '",
                "'[:upper:]' '[:lower:]'", "-s ' '",
            ),
        )  # fmt: skip

    def source(self):
        """What walks the folder is sorted, since GNU goes in the order of the disk."""
        word, glob, paths, n = self.word(), self.glob(), self.paths(), self.number()
        test = self.one(
            f"-name '{glob}'", f"-iname '{glob.upper()}' -type f", f"! -name '{glob}'",
            rf"\( -name '{glob}' -o -name 'I*' \) -print", "-maxdepth 1 -type d",
            f"-name '{glob}' -exec grep -il {word} {{}} +", f"-path './{glob}'",
            rf"-name '{glob}' -exec head -n 1 {{}} \;", rf"-name '{glob}' -printf '%f\n'",
        )  # fmt: skip
        only = self.one("", "", f"--include='{glob}'", "--exclude=INDEX.md")
        return self.one(
            f"cat {paths}", f"cat {paths} 2>/dev/null", f"{self.stage()} < {self.file()} | cat",
            f"grep -H {word} {paths}", f"ls {self.some('-1 -r -d -S')} {paths}", "ls", "ls -a",
            f"find . {test} | sort",
            f'grep -r {self.some("-i -n -l -c -o -h")} {only} "{word}" {self.one(".", "")} | sort',
            f"grep -il {word} {paths} | xargs {self.one('-r', '-r -n 2')} head -n {n}",
            f"ls {paths} | xargs -I{{}} grep -Hc {word} {{}}",
            f'for f in {paths}; do echo "== $f"; sed -n 1,{n}p "$f"; done',
            f"for f in $(grep -l {word} {paths}); do basename $f .md; done",
            f'for f in {paths}; do if [ -f "$f" ]; then wc -l $f; else echo no; fi; done',
            f'ls {paths} | while {self.one("read", "IFS= read -r")} f; do tail -n 1 "$f"; done',
            f"n=$(cat {paths} | wc -l); printf '%-6s|%4d\\n' {word} $n",
            f"echo -e 'a\\tb'  {word}\\ x \"it's\" {glob}", f"(head -1 {self.file()}; echo $?)",
        )  # fmt: skip

    def pipeline(self):
        if self.dice.random() < 0.4:
            return f"{self.filter()} {self.paths()}"
        stages = [self.stage() for _ in range(self.dice.randint(0, 2))]
        return " | ".join([self.source(), *stages])

    def line(self):
        if self.dice.random() < 0.8:
            return self.pipeline()
        return f"{self.pipeline()} {self.one(';', '&&', '||')} {self.pipeline()}"
