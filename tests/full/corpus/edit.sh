# shellcheck shell=sh
# How the cases edit files.
set -e

# put PATH TEXT
put() {
  mkdir -p "$(dirname "$1")" && printf '%s\n' "$2" >"$1"
}

# append PATH TEXT
append() {
  printf '%s\n' "$2" >>"$1"
}

# prepend PATH TEXT
prepend() {
  put "$1" "$2
$(cat "$1")"
}

# swap PATH OLD NEW replaces the first OLD, and fails if there is none.
swap() {
  grep -qF -- "$2" "$1"
  text=$(cat "$1")
  put "$1" "${text%%"$2"*}$3${text#*"$2"}"
}

# drop PATH TEXT removes the lines that hold TEXT.
drop() {
  grep -qF -- "$2" "$1"
  put "$1" "$(grep -vF -- "$2" "$1")"
}
