"""Holds `vyre-opt --format` to its promises on every .vyre file under some folders.

It keeps each token and comment, by a lexer of this script's own, and a second run changes nothing.
So it is for the files as they are, and with their blanks and line breaks drawn at random.
"""

import random
import re
import subprocess
import sys
from pathlib import Path

TOKEN = re.compile(
    r"""//[^\n]*\S|/[/*]|"(?:\\.|[^"])*"|`(?:\\.|[^`])*`|'(?:\\.|[^'])+'|0[xX]\w+"""
    r"|(?:\d[\d_]*(?:\.(?![.A-Za-z_])[\d_]*)?|\.\d[\d_]*)(?:[eE][-+]?\d+)?\w*|\w+"
    r"|<<=?|>>=?|[-+*/%&|^<>=!]=|&&|\|\||->|\.\.|\S"
)


def tokens(text):
    found, at = [], 0
    while match := TOKEN.search(text, at):
        at, depth = match.end(), int(match[0] == "/*")
        while depth:
            mark = re.compile(r"/\*|\*/").search(text, at)
            at, depth = mark.end(), depth + (1 if mark[0] == "/*" else -1)
        found.append(text[match.start() : at])
    return found


def formatted(text):
    run = subprocess.run(["vyre-opt", "--format"], input=text.encode(), capture_output=True)
    assert run.returncode == 0 or b"error:" in run.stderr, run.stderr
    return run.stdout.decode() if run.returncode == 0 else None


def check(text):
    once = formatted(text)
    assert once is not None, "a sound file is refused"
    assert tokens(once) == tokens(text), "the tokens differ"
    lines = once.split("\n")
    for number, (first, second) in enumerate(zip(lines, formatted(once).split("\n"), strict=True)):
        assert first == second, "\n".join([*lines[max(number - 3, 0) : number + 2], "=>", second])


def scrambled(text, gaps):
    draw = random.Random(0)
    return "".join(
        each + ("\n" if each.startswith("//") else draw.choice(gaps)) for each in tokens(text)
    )


texts = [path.read_text() for root in sys.argv[1:] for path in sorted(Path(root).rglob("*.vyre"))]
# Only a test of errors may hold text that cannot be formatted.
sound = [text for text in texts if "expected-error" not in text or formatted(text) is not None]
assert len(sound) > 200
everything = "\n".join(sound)
check(everything)
check(scrambled(everything, [" "]))
check(scrambled(everything, [" "] * 30 + ["\n", "\n\n\n", "\t", " /* c */ ", "  // c\n"]))
