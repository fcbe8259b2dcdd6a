#!/bin/sh
# Record two events with curl. Sending them again is harmless, because they have ids.
curl --silent --show-error --fail-with-body "${TURNLEDGER_URL:-http://127.0.0.1:8000}/v1/events" \
  ${TURNLEDGER_TOKEN:+--oauth2-bearer "$TURNLEDGER_TOKEN"} \
  --header 'Content-Type: application/x-ndjson' --data-binary @- <<'EVENTS'
{"session": "from-curl", "id": "e1", "type": "message", "data": {"role": "user", "content": "List the files."}}
{"session": "from-curl", "id": "e2", "type": "tool_call", "data": {"call_id": "c1", "name": "bash", "arguments": {"cmd": "ls"}}}
EVENTS
