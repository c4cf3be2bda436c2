"""Judges what vyre-fail-each printed. Arguments: the library's folder, and the logs."""

import pathlib
import re
import sys

ENDING = re.compile(r"(?ms)(.*?)^== call (\d+), (\w+), (\w+): exit (\d+), (-?\d+) objects left\n")
# A buffer that finds no memory is tried again, once the pool has given back what it keeps.
RETRIED = {"vkCreateBuffer", "vkAllocateMemory", "vkBindBufferMemory", "vkMapMemory"}
# vyre-run never polls, and not every device has matrices.
ELSEWHERE = {"vkGetFenceStatus", "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR"}


def is_right(output, name, mode, code):
    if code == 0:
        may_pass = name == "none" or (name in RETRIED and mode == "alone")
        return may_pass and "error" not in output
    # Where all calls fail, one that retries or tidies up may be the one that is reported.
    named = name if mode == "alone" else r"vk\w+"
    said = re.search(rf"error: .*\b{named} failed with VK_ERROR_\w+; \w", output)
    return code == 3 and said and not re.search(r'"exit": [^3]|validation layer reported', output)


failed = set()
runs = 0
for log in sys.argv[2:]:
    for run in ENDING.finditer(pathlib.Path(log).read_text()):
        output, number, name, mode, code, left = run.groups()
        if left != "0" or not is_right(output, name, mode, int(code)):
            sys.exit(f"{log}:\n{run[0]}")
        failed.add(name)
        runs += 1

# The library hands each result to check() with the name of its call.
sources = "".join(path.read_text() for path in pathlib.Path(sys.argv[1]).glob("*.cpp"))
missed = set(re.findall(r'(?:VYRE_VK\(|")(vk[A-Z]\w+)', sources)) - failed - ELSEWHERE
if missed:
    sys.exit(f"never failed: {sorted(missed)}")
print(f"{runs} runs, {len(failed - {'none'})} functions")
