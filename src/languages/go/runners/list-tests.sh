#!/bin/sh
# The program through which `go test -toolexec` starts its tools when tests are only listed.
#
# Every tool runs as usual, except the linker, which takes most of the time. In place of a test
# binary go gets a script, which prints its arguments and the tests in the `main` that go generated.
# Only a package with a `TestMain` is linked, to show whether that function lets the tests run.
set -eu

output=
previous=
linker=
for argument; do
    [ "$previous" = -o ] && output=$argument
    # The user's own wrapper may stand before the tool.
    case $argument in /*/tool/*/link) linker=$argument ;; esac
    previous=$argument
done
if [ -z "$linker" ] || [ -z "$output" ]; then exec "$@"; fi

folder=${output%/*}
awk '
    /testing\.InternalTest\{/ { is_known = 1 }
    /_x?test\.TestMain\(/ { has_main = 1; next }
    match($0, /[ \t]_x?test\.[^,} ]+/) {
        name = substr($0, RSTART, RLENGTH)
        sub(/^[^.]*\./, "", name)
        if (name !~ /^Benchmark/) print "karajan-test " name
    }
    END {
        if (has_main) print "karajan-main"
        exit !is_known
    }
' "$folder/_testmain.go" > "$output.list"

if grep -q '^karajan-main' "$output.list"; then
    "$@"
    mv "$output" "$output.linked"
fi

cat > "$output" << 'END'
#!/bin/sh
printf 'karajan-argument %s\n' "$@"
cat "$0.list" || exit
if [ -e "$0.linked" ]; then "$0.linked" -test.list=. "$@" || exit; fi
printf '\nPASS\n'
END
chmod +x "$output"
