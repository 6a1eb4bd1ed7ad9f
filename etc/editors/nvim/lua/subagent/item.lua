-- How an agent or a job reads.
local text = require("subagent.text")

local M = {}

---@class subagent.Request
---@field id string
---@field kind "permission"|"question"|"dialog"|"login"
---@field text string

--- An agent or a job as the daemon describes it.
---@class subagent.Item
---@field id string
---@field ref? string only a job has one
---@field state string
---@field name? string
---@field harness? string
---@field reason? string
---@field message? string
---@field request? subagent.Request
---@field prompt? integer
---@field tool? string
---@field changes? string
---@field command? string
---@field exit_code? integer
---@field created_at? integer
---@field started_at? integer

--- In the order of the list, each with the highlight that its own is linked to.
---@type [string, string][]
M.states = {
  { "blocked", "DiagnosticWarn" },
  { "working", "DiagnosticInfo" },
  { "running", "DiagnosticInfo" },
  { "starting", "DiagnosticInfo" },
  { "queued", "Comment" },
  { "done", "DiagnosticOk" },
  { "finished", "DiagnosticOk" },
  { "failed", "DiagnosticError" },
  { "stopped", "Comment" },
  { "lost", "DiagnosticHint" },
  { "missing", "DiagnosticHint" },
}

---@param item subagent.Item
---@return string
function M.key(item)
  return item.ref or item.id
end

---@param item subagent.Item
---@return string
function M.short_id(item)
  return item.ref or item.id:sub(1, 8)
end

---@param item subagent.Item
---@return string
function M.name(item)
  return text.line(item.name or item.command, 28)
end

--- What stands beside its state.
---@param item subagent.Item
---@return string
function M.doing(item)
  if item.ref then
    local failure = (item.exit_code or 0) ~= 0 and ("exit %d: "):format(item.exit_code) or ""
    return text.line(failure .. (item.command or ""), 200)
  end
  local tool = item.state == "working" and item.tool or nil
  return text.line(item.request and item.request.text or item.message or item.reason or tool, 200)
end

return M
