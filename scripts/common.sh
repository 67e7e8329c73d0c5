# shellcheck shell=bash
# Sourced by the other scripts: moves to the top of the checkout, and defines `libraries` and some functions.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

libraries=(libyaml-dev libjansson-dev libpopt-dev libgsl-dev librandom123-dev libxxhash-dev libcsv-dev libutf8proc-dev
  libpcre2-dev libcmocka-dev libzmq3-dev zlib1g-dev libjs-chart.js)

# need PACKAGE...: installs those of the Debian packages that are missing.
need() {
  if ! command -v apt-get >/dev/null; then
    echo "This system has no apt. If the next step fails, install its equivalents of: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing: ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  # Scripts that run side by side take turns, since apt refuses a second caller.
  # shellcheck disable=SC2016 # the inner shell expands it
  flock scripts/common.sh "${as_root[@]}" sh -c 'apt-get update -qq &&
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"' sh "${missing[@]}" >&2
}

# python_tools: prints the prefix of a conda-forge environment with what Debian lacks, and makes it if need be.
python_tools() {
  local prefix=${QUADLINK_PYTHON_TOOLS:-$PWD/build-python/tools}
  local packages=(numpy cloudpickle scipy pandas 'optuna>=4.8,<5' distributed pytest scikit-build-core pip ruff biome
    scikit-learn onnx onnxruntime)
  mkdir -p build-python
  (
    flock 9
    if [[ -z ${QUADLINK_PYTHON_TOOLS-} && $(cat "$prefix/packages" 2>/dev/null) != "${packages[*]}" ]]; then
      rm -rf "$prefix"
      micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "${packages[@]}" >&2 &&
        echo "${packages[*]}" >"$prefix/packages"
    fi
  ) 9>build-python/lock && echo "$prefix"
}

# build_in FOLDER "TARGET..." [CMAKE OPTION]...: configures and builds, with what that needs installed.
build_in() {
  local folder=$1 targets
  read -ra targets <<<"$2"
  shift 2
  need gcc libc6-dev make cmake pkgconf "${libraries[@]}"
  cmake -B "$folder" --log-level=WARNING -DCMAKE_RULE_MESSAGES=OFF -DCMAKE_TARGET_MESSAGES=OFF "$@" >/dev/null
  echo "Building in $folder/" >&2
  cmake --build "$folder" --target "${targets[@]}" --parallel "$(nproc)" >&2
}
