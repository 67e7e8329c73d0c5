#!/bin/bash
# any_topology.sh QUADLINK PROGRAM TOPOLOGY...: on each, the node program must succeed and print what it does on one
# node. A topology may be followed by flags.
set -euo pipefail
expected=$("$2")
for flags in "${@:3}"; do
  # shellcheck disable=SC2086 # the flags are several words
  printed=$("$1" launch --topology $flags -- "$2")
  if [[ $printed != "[node 0] $expected" ]]; then
    printf 'alone: %s\n%s: %s\n' "$expected" "$flags" "$printed" >&2
    exit 1
  fi
done
