// Record two events from JavaScript (Node 18 or later). Sending them again is harmless, because they have ids.
const { TURNLEDGER_URL = "http://127.0.0.1:8000", TURNLEDGER_TOKEN } = process.env;
const session = "from-javascript";

const response = await fetch(`${TURNLEDGER_URL}/v1/events`, {
  method: "POST",
  headers: { "Content-Type": "application/json", ...(TURNLEDGER_TOKEN && { Authorization: `Bearer ${TURNLEDGER_TOKEN}` }) },
  body: JSON.stringify([
    { session, id: "e1", type: "message", data: { role: "user", content: "List the files." } },
    { session, id: "e2", type: "tool_call", data: { call_id: "c1", name: "bash", arguments: { cmd: "ls" } } },
  ]),
});
const receipt = await response.json();
console.log(JSON.stringify(receipt));
if (!response.ok || receipt.rejected.length) process.exitCode = 1;
