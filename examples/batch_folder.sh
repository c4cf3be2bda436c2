#!/usr/bin/env bash
# Runs a kernel on every file of a folder, in one process, and answers with a line for each.
#
#   batch_folder.sh saxpy.vyre x measured/ y scaled/ --in a=2 --in y=zeros:1000
set -euo pipefail
shopt -s nullglob

if (($# < 5)); then
  echo "usage: $0 PROGRAM INPUT_NAME INPUT_FOLDER RESULT_NAME RESULT_FOLDER [OPTION...]" >&2
  exit 1
fi
program=$1 input=$2 from=$3 result=$4 to=$5
shift 5

mkdir -p "$to"
for file in "$from"/*; do
  printf -- '--in %q --out %q\n' "$input=$file" "$result=$to/${file##*/}"
done | vyre-run "$program" "$@" --batch -
