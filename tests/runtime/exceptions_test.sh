#!/bin/bash
# exceptions_test.sh COMPILER SANITIZERS LIBRARY...: builds and runs exceptions.cpp. The project itself has no C++.
set -euo pipefail
here=$(dirname "$0")
if ! "$1" -x c++ -E - <<<'#include <exception>' &>/dev/null; then
  echo "skipped: $1 cannot compile C++"
  exit 77
fi
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
"$1" -std=c++17 -O1 ${2:+"-fsanitize=$2"} -I"$here/../../runtime/include" -I"$here/../../base/include" \
  "$here/exceptions.cpp" "${@:3}" -lstdc++ -lm -pthread -o "$folder/exceptions"
"$folder/exceptions"
