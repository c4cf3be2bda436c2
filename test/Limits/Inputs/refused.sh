#!/bin/bash
# usage: refused.sh MESSAGE FILE...
# Each tool must refuse each file with exit 1 and that message, within 2 GiB of memory. A sanitizer
# reserves far more addresses than that.

[[ -v ASAN_OPTIONS ]] || ulimit -v $((2 << 20))
for file in "${@:2}"; do
  for tool in vyre-opt vyre-translate "vyre-run --device=interp"; do
    said=$($tool "$file" 2>&1)
    status=$?
    if [[ $status != 1 || $said != *"error: "*"$1"* ]]; then
      echo "$tool $file: exit $status: ${said:0:500}"
      exit 1
    fi
  done
done
