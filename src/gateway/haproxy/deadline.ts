// HAProxy's timeouts measure silence, and Gateway API's are for the whole exchange. So the silence that is allowed
// shrinks to what is left once the response begins, and a Lua filter ends a message that goes on past the deadline.

import type { Files } from "./syntax.ts";

const MAX_TIMEOUT_MS = 24 * 24 * 3_600_000;
/** Four tries of two seconds. */
const USUAL_CONNECTING_MS = 8000;

/** Raising an error is a filter's only safe way to end a stream, and HAProxy logs that as an alert. */
export const OVERDUE = "the deadline has passed";

// It must not use filter.wake_time: HAProxy 3.0 aborts if that expires while no callback is due.
const SCRIPT = `
local Deadline = { id = "deadline", flags = filter.FLT_CFG_FL_HTX }
Deadline.__index = Deadline

function Deadline:new()
  return setmetatable({}, Deadline)
end

function Deadline:http_headers(txn, message)
  self:http_payload(txn)
  -- A WebSocket's exchange ends with its handshake, and a filter would stall its tunnel.
  local is_handshake = message:is_resp() and txn.f:status() == 101 or not message:is_resp() and txn.f:req_fhdr("upgrade")
  if not is_handshake then filter.register_data_filter(self, message.channel) end
end

function Deadline:http_payload(txn)
  local now = core.now()
  if now.sec * 1000 + now.usec // 1000 < txn:get_var("txn.due") then return end
  txn:set_var("txn.overdue", 1)
  error("${OVERDUE}")
end

core.register_filter("deadline", Deadline, function(settings) return settings end)
`;

/** 0 is none. */
export function deadlineLines(timeoutMs: number, files: Files): string[] {
  const ms = Math.min(timeoutMs || MAX_TIMEOUT_MS, MAX_TIMEOUT_MS);
  if (timeoutMs === 0) return [`timeout server ${ms}ms`];
  files.addScript(SCRIPT);
  return [
    `timeout server ${ms}ms`,
    ...(ms < USUAL_CONNECTING_MS
      ? ["retries 1", `timeout connect ${Math.ceil(Math.min(ms, USUAL_CONNECTING_MS / 2) / 2)}ms`]
      : []),
    `http-request set-var(txn.due) date(${ms},ms)`,
    // An upload renews the timeout of silence, but not this one.
    `tcp-response inspect-delay ${ms}ms`,
    "tcp-response content accept if { status -m found }",
    "tcp-response content close if WAIT_END",
    "http-response set-var(txn.left) date(0,ms),sub(txn.due),neg",
    "http-response set-timeout server var(txn.left) if { var(txn.left) -m int gt 0 }",
    "http-after-response set-status 504 if { var(txn.overdue) -m found }",
    "http-after-response set-status 504 if { status 502 503 } !{ var(txn.left) -m found } { date(0,ms),sub(txn.due) -m int ge 0 }",
    "filter lua.deadline",
  ];
}
