# shellcheck shell=bash
# Bash completion for quadlink. It reads the program's own help, so it knows whatever that version knows.
# Where it offers nothing, bash offers files.

_quadlink() {
  local program=${1/#\~/$HOME} word=$2 flag=$3 command=${COMP_WORDS[1]} words='' flags value
  COMPREPLY=()
  # Bash takes --flag=value for three words.
  [[ $flag == = ]] && flag=${COMP_WORDS[COMP_CWORD - 2]}

  if ((COMP_CWORD == 1)) || [[ $command == help ]]; then
    words=$("$program" --help 2>/dev/null | sed -n 's/^  \([a-z][a-z-]*\) .*/\1/p')
    [[ $word == -* ]] && words='--help --version'
  elif [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " != *' -- '* ]]; then
    flags=$("$program" help "$command" 2>/dev/null | sed -En 's/^  (-., | {4})(--[a-z][^ ]*).*/\2/p')
    value=$(awk -v start="$flag=" 'index($0, start) == 1 { print substr($0, length(start) + 1) }' <<<"$flags")
    if [[ $value =~ ^[a-z]+(\|[a-z]+)+$ ]]; then
      words=${value//|/ }
    elif [[ $value == DIR ]]; then
      compopt +o default -o dirnames 2>/dev/null
    elif [[ -z $value && $word == -* ]]; then
      words=$(cut -d= -f1 <<<"$flags")
    fi
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _quadlink quadlink
