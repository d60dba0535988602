#!/bin/sh
# Makes mean.git beside this script: a small repository whose one test fails.
set -eu
cd "$(dirname "$0")"
files=$(mktemp -d)
trap 'rm -rf "$files"' EXIT
printf 'def mean(values):\n    return sum(values) / (len(values) + 1)\n' > "$files/mean.py"
printf 'from mean import mean\n\nassert mean([2, 4]) == 3\nprint("ok")\n' > "$files/test_mean.py"
printf '__pycache__/\n' > "$files/.gitignore"
printf 'Use only the standard library.\n' > "$files/AGENTS.md"
git -C "$files" init -q -b main
git -C "$files" add .
git -C "$files" -c user.name=Ann -c user.email=ann@example.com commit -q -m "Add mean"
git clone -q --bare "$files" mean.git
