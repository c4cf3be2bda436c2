#!/bin/bash
# Gives its arguments to vyre-run in the checked interpreter, on the device as untuned portable
# code, and on the device tuned. All three must say the same, which is printed with the exit code.

outcome() {
  vyre-run "$@" 2>&1
  echo "exit $?"
}

# Only the checker knows of a result's gaps, which some tests leave on purpose.
reference=$(outcome "$@" --device=interp --check | sed '/warning: .* is only partly written/,+2d')
diff <(echo "$reference") <(outcome "$@" --validate -O0 --target=portable) >&2 &&
  diff <(echo "$reference") <(outcome "$@" --validate) >&2 &&
  echo "$reference"
