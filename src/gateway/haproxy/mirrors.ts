// HAProxy cannot copy a request. A Lua filter collects it, and sends it in again by a socket of its own.

import { type Files, section } from "./syntax.ts";

const SOCKET = "mirrors.sock";
const HEADER = "x-netloom-mirror";
const MAX_BODY_BYTES = 2 ** 20;
/** On each thread. A mirror that is slow loses copies, and costs the real requests nothing. */
const MAX_COPIES = { inAll: 256, ofANamespace: 64 };

const SCRIPT = String.raw`
local DROPPED = { connection = true, ["content-length"] = true, expect = true, ["transfer-encoding"] = true }
local copies = { [""] = 0 }

local function count(namespace, change)
  copies[""], copies[namespace] = copies[""] + change, (copies[namespace] or 0) + change
end

local function send(namespace, request)
  local socket = core.tcp()
  socket:settimeout(10)
  if socket:connect("unix@${SOCKET}") and socket:send(request) then
    repeat local _, failure = socket:receive(16384) until failure
  end
  socket:close()
  count(namespace, -1)
end

local Mirror = { id = "mirror", flags = filter.FLT_CFG_FL_HTX }
Mirror.__index = Mirror

function Mirror:new()
  return math.random(self.denominator) <= self.numerator and setmetatable({ section = self.section }, Mirror) or nil
end

function Mirror:http_headers(txn, message)
  if message:is_resp() or txn.f:req_fhdr("upgrade") then return end
  self.namespace = txn:get_var("txn.backend"):match("^[^/]*/[^/]*/([^/]*)")
  if copies[""] >= ${MAX_COPIES.inAll} or (copies[self.namespace] or 0) >= ${MAX_COPIES.ofANamespace} then return end
  local head = { txn.sf:method() .. " " .. txn.sf:pathq() .. " HTTP/1.1", "${HEADER}: " .. self.section }
  for line in txn.sf:req_hdrs():gmatch("[^\r\n]+") do
    if not DROPPED[line:match("^[^:]*")] then head[#head + 1] = line end
  end
  self.head, self.body, self.size = table.concat(head, "\r\n"), {}, 0
  count(self.namespace, 1)
  filter.register_data_filter(self, message.channel)
end

function Mirror:http_payload(_, message)
  local chunk = self.body and not message:is_resp() and message:body()
  if not chunk then return end
  self.size = self.size + #chunk
  if self.size > ${MAX_BODY_BYTES} then self:discard() else self.body[#self.body + 1] = chunk end
end

function Mirror:http_end(_, message)
  if message:is_resp() or not self.body then return end
  local framing = "\r\nconnection: close\r\ncontent-length: " .. self.size .. "\r\n\r\n"
  core.register_task(send, self.namespace, self.head .. framing .. table.concat(self.body))
  self.body = nil
end

function Mirror:discard()
  if self.body then count(self.namespace, -1) end
  self.body = nil
end

function Mirror:end_analyze()
  self:discard()
end

core.register_filter("mirror", Mirror, function(settings, arguments)
  settings.section, settings.numerator, settings.denominator = arguments[1], tonumber(arguments[2]), tonumber(arguments[3])
  return settings
end)
`;

export const MIRROR_FRONTEND = section("frontend mirrors", [
  `bind unix@${SOCKET}`,
  `use_backend %[req.fhdr(${HEADER},1)]`,
]);

export const MIRROR_SECTION = [`http-request del-header ${HEADER}`];

export function mirrorLine(name: string, numerator: number, denominator: number, files: Files): string {
  files.addScript(SCRIPT);
  return `filter lua.mirror ${name} ${numerator} ${denominator}`;
}
