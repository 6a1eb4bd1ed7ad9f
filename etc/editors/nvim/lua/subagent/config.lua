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

--- Without XDG_RUNTIME_DIR, as after su, subagentctl still finds the daemon of the user's logins. So must we.
---@return string?
local function login_runtime_dir()
  local dir, account = "/run/user/" .. vim.uv.getuid(), vim.uv.os_get_passwd()
  local state = vim.env.XDG_STATE_HOME or vim.fs.normalize("~/.local/state")
  local own = account and state == account.homedir .. "/.local/state"
  return own and vim.uv.fs_stat(dir .. "/subagentd") and dir or nil
end

---@return string
function M.socket()
  local chosen = M.options.socket or vim.env.SUBAGENT_SOCKET
  if chosen then
    return vim.fn.fnamemodify(chosen, ":p")
  end
  local runtime = vim.env.XDG_RUNTIME_DIR or login_runtime_dir()
  return (runtime and runtime .. "/subagentd" or "/tmp/subagentd-" .. vim.uv.getuid()) .. "/control.sock"
end

return M
