#!/bin/bash
# help_test.sh PROGRAM PAGE: the man page and the completion have every command and flag that the help has.
set -euo pipefail
program=$1
page=$(sed -e 's/\\-/-/g' -e 's/\\&//g' "$2")
# shellcheck source=packaging/completion.sh
source "$(dirname "$0")/../../packaging/completion.sh"

# offers WORD...: what Tab offers for the last of the words, on one line.
offers() {
  COMP_WORDS=("$program" "$@")
  COMP_CWORD=$#
  set +e
  _quadlink "$program" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
  echo "${COMPREPLY[*]}"
}

# same WHAT ACTUAL EXPECTED
same() {
  [[ $2 == "$3" ]] && return
  printf '%s: got "%s", not "%s"\n' "$@" >&2
  exit 1
}

commands=$("$program" --help | awk '/^Commands:/ { on = 1; next } !NF { on = 0 } on { print $1 }' | xargs)
same "the first command" "${commands%% *}" run
same "the commands offered" "$(offers '')" "$commands"
same "the page's commands" "$(awk '/^\.SS/ { print $3 }' <<<"$page" | xargs)" "$commands"

for command in $commands; do
  flags=$("$program" "$command" --help | sed -En 's/^ {6}(--[a-z-]+).*/\1/p' | xargs)
  same "the flags offered for $command" "$(offers "$command" --)" "${flags:+$flags }--help"
  listed=$(awk -v command="$command" '/^\.S[SH]/ { on = $3 == command } on && /^\.B --/ { print $2 }' <<<"$page")
  same "the page's flags for $command" "$(cut -d= -f1 <<<"$listed" | xargs)" "$flags"
done

same "part of a command" "$(offers pre)" predict
same "part of a flag" "$(offers run job.yaml --top)" --topology
same "a flag's choices" "$(offers train --header '')" "yes no"
same "a flag's choices after =" "$(offers train --header = y)" yes
same "a file, which bash completes" "$(offers run '')" ""
same "the flags of a launched program" "$(offers launch -- ./token --)" ""
same "the flags of no command" "$(offers nonsense --)" ""
