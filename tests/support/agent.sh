#!/bin/sh
# A `command` agent that plays the scripts beside it. Its one argument is its name.
stage=$(dirname "$0")
call="$KARAJAN_ROLE.$KARAJAN_STEP.$KARAJAN_ATTEMPT"
echo "$call $1" >>"$stage/calls"
# Several runs may be at the same call, so each process has a copy of its own.
tee "$stage/$$.prompt" >"$stage/$call.prompt"

# put PATH TEXT writes a file.
put() {
  mkdir -p "$(dirname "$1")" && printf '%s\n' "$2" >"$1"
}

for part in "$1:$KARAJAN_ROLE" "$1:" "$call" "$KARAJAN_ROLE.$KARAJAN_STEP" "$KARAJAN_ROLE"; do
  if [ -f "$stage/$part.sh" ]; then
    # shellcheck source=/dev/null
    . "$stage/$part.sh"
    exit
  fi
done

case $KARAJAN_ROLE in
  triage) echo '{"route": "simple_fix", "complexity": "low", "reason": "It is small."}' ;;
  researcher) echo 'The code is in src/.' ;;
  architect) echo 'Add a function.' ;;
  planner) echo '{"steps": [{"title": "Do it", "description": "All of it.", "kind": "behavior"}]}' ;;
  arbiter) echo '{"granted": false, "reason": "No exceptions."}' ;;
  reviewer | security) echo '{"verdict": "approve", "summary": "Splendid.", "findings": []}' ;;
  *) echo 'Done.' ;;
esac
