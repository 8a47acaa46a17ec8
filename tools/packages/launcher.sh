#!/bin/sh
# The `karajan` command of the npm package: it finds this platform's binary and becomes that process.
#
# It is a shell script because Node.js before 22.15 cannot replace itself. After `exec`, no launcher is
# left that could lose or repeat a signal, or be killed and leave Karajan running.
#
# The functions run in subshells, so that their variables cannot overwrite exported ones.

fail() {
  printf 'error: %s\nhint: %s\n' "$1" "$2" >&2
  exit 2
}

# Prints the folder that holds the main package, past the links that package managers make.
own_folder() (
  file=$0
  case $file in */*) ;; *) file=./$file ;; esac
  while [ -L "$file" ]; do
    link=$(command -p readlink "$file") || exit
    case $link in /*) file=$link ;; *) file=${file%/*}/$link ;; esac
  done
  CDPATH='' cd -P -- "${file%/*}/.." && pwd -P
)

# Prints the path of the binary. It looks where Node.js would look for the platform's package.
find_binary() (
  system=$(command -p uname -sm)
  case $system in
    'Linux x86_64') platforms=linux-x64 ;;
    'Linux aarch64' | 'Linux arm64') platforms=linux-arm64 ;;
    # Under Rosetta, the package manager and this shell may not see the same processor.
    'Darwin arm64') platforms='darwin-arm64 darwin-x64' ;;
    'Darwin x86_64') platforms='darwin-x64 darwin-arm64' ;;
    *) fail "Karajan has no binary for $system" \
      'it has them for Linux and macOS, on x86-64 and Arm; elsewhere, build it with cargo' ;;
  esac
  case $system in Linux*) check_libc ;; esac
  folder=$(own_folder) || fail "the folder of $0 cannot be read" 'install the package again'
  while :; do
    for platform in $platforms; do
      package=$folder/node_modules/karajan-$platform
      [ -f "$package/bin/karajan" ] || continue
      check_package "$package"
      printf '%s\n' "$package/bin/karajan"
      exit
    done
    [ -n "$folder" ] || break
    folder=${folder%/*}
  done
  name=karajan-${platforms%% *}
  fail "the package $name, which holds Karajan's binary, is not installed" \
    "install $name-@VERSION@.tgz together with karajan-@VERSION@.tgz, and do not omit optional packages"
)

# Without glibc's loader, the shell would only say that the binary is not found.
check_libc() {
  [ -e /lib64/ld-linux-x86-64.so.2 ] || [ -e /lib/ld-linux-aarch64.so.1 ] ||
    fail "Karajan's binary for Linux needs glibc, which this system lacks" \
      'on Alpine and other systems with musl, build it with cargo'
}

# A package of another version may be left from an earlier install.
check_package() {
  command -p grep -qsF '"version": "@VERSION@"' "$1/package.json" ||
    fail "$1 is not of version @VERSION@" "install both of Karajan's packages from the same release"
  [ -x "$1/bin/karajan" ] ||
    fail "$1/bin/karajan cannot be executed" 'install it on a file system that allows programs'
}

# Prints NODE_PATH without the folders that pnpm's wrapper adds for the command that it starts. The
# project's tests would otherwise find packages that they cannot find by themselves.
users_node_path() (
  IFS=: kept=
  set -f
  for folder in $NODE_PATH; do
    case $folder in */.pnpm/*) ;; *) kept=${kept:+$kept:}$folder ;; esac
  done
  printf '%s\n' "$kept"
)

set -- "$(find_binary)" "$@"
[ -n "$1" ] || exit 2

case ${NODE_PATH-} in
  */.pnpm/*)
    NODE_PATH=$(users_node_path)
    [ -n "$NODE_PATH" ] || unset NODE_PATH
    ;;
esac

# src/process/package_manager.rs says what Karajan does about a package manager above it.
case ${npm_command-}:${npm_lifecycle_script-} in
  exec:karajan | exec:\'karajan\' | exec:\"karajan\") export KJ_PACKAGE_MANAGER=parent ;;
  ?*:*) export KJ_PACKAGE_MANAGER=ancestor ;;
esac

exec "$@"
