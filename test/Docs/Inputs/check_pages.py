"""Runs the commands and verifies the programs in the fenced blocks of Markdown pages.

usage: check_pages.py ROOT SCRATCH PAGE...

docs/contributing.md says what each label on a fence means.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

FENCE = re.compile(r"^( *)```(.*)\n((?:.*\n)*?)\1```$", re.MULTILINE)
FILE_NAME = re.compile(r"// ([\w-]+\.vyre)\b")
NEEDS_LABEL = re.compile(r"^(\$ |vyre-\w+ |(kernel|pipeline|fn) \w+\()", re.MULTILINE)
LINK = re.compile(r"\]\(([^):#]*)(?:#([^)]*))?\)")


def shell(script, folder, stdin=""):
    return subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", script],
        cwd=folder,
        input=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )


def must_succeed(script, folder, stdin=""):
    result = shell(script, folder, stdin)
    if result.returncode != 0:
        yield f"exit {result.returncode}:\n{result.stdout}"


def check_program(text, folder):
    if named := FILE_NAME.match(text):
        (folder / named[1]).write_text(text)
    yield from must_succeed("vyre-opt --allow-unchecked >/dev/null", folder, text)


def check_session(text, folder):
    for command, shown in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", text, re.M):
        result = shell(command, folder)
        pattern = ".*".join(map(re.escape, shown.strip().split("…")))
        if not re.fullmatch(pattern, result.stdout.strip(), re.DOTALL):
            yield f"`{command}` prints:\n{result.stdout}"
        elif result.returncode != 0 and "error" not in shown:
            yield f"`{command}` exits with {result.returncode}"


def check_block(label, text, folder):
    if label == "vyre" or (label == "json" and '"format": "vyre-program"' in text):
        yield from check_program(text, folder)
    elif label == "sh":
        yield from must_succeed(text, folder)
    elif label == "console":
        yield from check_session(text, folder)
    elif label in ("", "bash", "shell") and NEEDS_LABEL.search(text):
        yield "label this block 'vyre', 'sh' or 'console'; see docs/contributing.md"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def check_link(page, path, anchor):
    target = page.parent / path if path else page
    if not target.exists():
        yield f"there is no {path}"
    elif anchor and anchor not in anchors(target):
        yield f"{target.name} has no heading #{anchor}"


def make_folder(root, folder):
    """Looks like the root of a built clone, with the examples also at hand by their bare names."""
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(root / "examples", folder / "examples")
    for example in (root / "examples").glob("*.vyre"):
        shutil.copy(example, folder)
    (folder / "build").mkdir()
    (folder / "build" / "bin").symlink_to(Path(shutil.which("vyre-opt")).parent)


def check_page(page, folder):
    text = page.read_text()
    for block in FENCE.finditer(text):
        body = re.sub(f"^{block[1]}", "", block[3], flags=re.MULTILINE)
        for fault in check_block(block[2].strip(), body, folder):
            yield text.count("\n", 0, block.start()) + 1, fault
    prose = FENCE.sub(lambda block: "\n" * block[0].count("\n"), text)
    for number, line in enumerate(prose.splitlines(), 1):
        for path, anchor in LINK.findall(re.sub("`[^`]*`", "", line)):
            for fault in check_link(page, path, anchor):
                yield number, fault


def main():
    root, scratch, *pages = map(Path, sys.argv[1:])
    failed = False
    for page in pages:
        make_folder(root, scratch / page.stem)
        for line, fault in check_page(page, scratch / page.stem):
            print(f"{page}:{line}: {fault}")
            failed = True
    return failed


if __name__ == "__main__":
    sys.exit(main())
