-- The options, and where the daemon is.
local M = {}

---@class subagent.Options
---@field command? string subagentctl, which is run only to start the daemon
---@field socket? string
---@field notify? string[] the states that are announced
---@field spawn? table<string, any> settings for each spawn, as agent.spawn takes them

---@type subagent.Options
M.options = { command = "subagentctl", notify = { "blocked", "done", "failed", "lost", "finished" }, spawn = {} }

local types = { command = "string", socket = "string", notify = "table", spawn = "table" }

---@param options subagent.Options
function M.set(options)
  for key, value in pairs(options) do
    if not types[key] then
      error(("subagent: no option %q (see :help subagent-options)"):format(key), 0)
    elseif type(value) ~= types[key] then
      error(("subagent: the option %q must be a %s"):format(key, types[key]), 0)
    end
  end
  M.options = vim.tbl_extend("force", M.options, options)
end

---@return string
function M.socket()
  local chosen, runtime = M.options.socket or vim.env.SUBAGENT_SOCKET, vim.env.XDG_RUNTIME_DIR
  if chosen then
    return vim.fn.fnamemodify(chosen, ":p")
  end
  return (runtime and runtime .. "/subagentd" or "/tmp/subagentd-" .. vim.uv.getuid()) .. "/control.sock"
end

return M
