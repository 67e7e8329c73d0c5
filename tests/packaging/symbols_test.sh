#!/bin/bash
# symbols_test.sh FOLDER: holds the libraries in the folder to the names that NAME.symbols records.
# Users' programs call these, so a line may be added to a record, and never changed or removed.
set -euo pipefail
export LC_ALL=C
records=$(dirname "$0")
folder=$1
status=0

# refuse MESSAGE LINES: fails the test if there are any.
refuse() {
  [[ -n $2 ]] || return 0
  printf '%s:\n%s\n' "$1" "$2" >&2
  status=1
}

# symbols NM_OPTION... FILE: each name, with its version if it has one.
symbols() {
  nm --portability --extern-only "$@" | awk 'NF > 1 && $2 != "A" && !/:$/ { sub(/@@/, "@", $1); print $1 }' | sort -u
}

for name in quadlink quadlink-ga; do
  exported=$(symbols --dynamic --defined-only "$folder/lib$name.so.0")
  public=$(grep -v @QUADLINK_PRIVATE_ <<<"$exported")
  refuse "lib$name.so no longer exports these, which breaks users' programs" \
    "$(sort "$records/$name.symbols" | comm -23 - <(echo "$public"))"
  refuse "lib$name.so exports these; if they are to stay for good, add them to tests/packaging/$name.symbols" \
    "$(sort "$records/$name.symbols" | comm -13 - <(echo "$public"))"
  refuse "lib$name.so exports these privately, and no library uses them" \
    "$(grep @QUADLINK_PRIVATE_ <<<"$exported" | comm -23 - <(symbols --dynamic --undefined-only "$folder/libquadlink-ga.so"))"
  refuse "lib$name.a defines these, which lack the prefix ql_ and could meet a user's names" \
    "$(symbols --defined-only "$folder/lib$name.a" | grep -v '^ql_')"
  refuse "lib$name.so reaches a thread-local by a call, which slows every message" \
    "$(symbols --dynamic --undefined-only "$folder/lib$name.so" | grep __tls_get_addr)"
done
refuse "libquadlink.so needs GSL, and so would fall under its licence" \
  "$(readelf --dynamic "$folder/libquadlink.so" | grep 'NEEDED.*gsl')"
exit "$status"
