#!/bin/sh
# The fitness of runs/command, whose checkpoint holds a fingerprint of this file.
# shellcheck disable=SC2154
[ "$QL_PARAM_ribs" != 9 ] || exit 3
echo "RESULT cost=$((QL_PARAM_ribs * 10 + ${#QL_PARAM_word})) excess=$((3 - QL_PARAM_ribs)) used=$QL_PARAM_solver"
