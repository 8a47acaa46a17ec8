#!/bin/sh
# An Agent Client Protocol agent. At each prompt it runs `on-prompt.sh`, which lies beside it.
stage=$(dirname "$0")

send() { printf '{"jsonrpc":"2.0",%s}\n' "$1"; }
result() { send "\"id\":$id,\"result\":$1"; }
error() { send "\"id\":$id,\"error\":$1"; }
update() { send "\"method\":\"session/update\",\"params\":{\"sessionId\":\"s\",\"update\":$1}"; }
hear() { IFS= read -r line && printf '%s\n' "$line" >>"$stage/heard"; }
# ask METHOD FIELDS waits for the answer.
ask() { send "\"id\":7,\"method\":\"$1\",\"params\":{\"sessionId\":\"s\",$2}" && hear; }
say() { update "{\"sessionUpdate\":\"agent_message_chunk\",\"content\":{\"type\":\"text\",\"text\":\"$1\"}}"; }

while hear; do
  id=$(printf '%s\n' "$line" | grep -o '"id":[^,}]*' | head -n 1 | cut -d: -f2)
  # shellcheck source=/dev/null
  case $line in
    *'"method":"initialize"'*) result '{"protocolVersion":1,"agentInfo":{"name":"it","version":"1.2.3"}}' ;;
    *'"method":"session/new"'*) result '{"sessionId":"s"}' ;;
    *'"method":"session/prompt"'*) . "$stage/on-prompt.sh" ;;
    *'"method":'*) error '{"code":-32601,"message":"Method not found"}' ;;
  esac
done
