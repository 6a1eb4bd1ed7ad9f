-- :checkhealth subagent. It starts no daemon.
local Connection = require("subagent.connection")
local caller = require("subagent.caller")
local config = require("subagent.config")
local task = require("subagent.task")
local text = require("subagent.text")

local M = {}

local PATIENCE_MS = 3000

---@class subagent.Findings
---@field version? string nil if no daemon listens
---@field harnesses? table[]
---@field problem? string

---@return subagent.Findings
local function examine()
  local findings, connection
  ---@async
  task.run(function()
    connection = Connection.open(config.socket())
    findings = connection
        and {
          version = connection:call("daemon.ping").version,
          harnesses = connection:call("harness.list", caller.with({})).harnesses,
        }
      or {}
  end, function(message)
    findings = { problem = message }
  end)
  vim.wait(PATIENCE_MS, function()
    return findings ~= nil
  end, 5)
  if connection then
    connection:close()
  end
  return findings or { problem = "the daemon on " .. config.socket() .. " does not answer" }
end

function M.check()
  vim.health.start("subagent")
  if vim.fn.has("nvim-0.11") == 0 then
    vim.health.error("Neovim 0.11 or later is needed")
    return
  end
  local command = config.options.command --[[@as string]]
  if vim.fn.executable(command) == 1 then
    vim.health.ok("subagentctl is " .. vim.fn.exepath(command))
  else
    vim.health.warn(command .. " is not installed, so the daemon cannot be started", "Set the option `command`")
  end
  local findings = examine()
  if findings.problem then
    vim.health.error(text.plain(findings.problem))
  elseif not findings.version then
    vim.health.info("No daemon listens on " .. config.socket() .. "; :Subagent starts one")
  else
    vim.health.ok(("subagentd %s answers on %s"):format(findings.version, config.socket()))
  end
  for _, harness in ipairs(findings.harnesses or {}) do
    local report = harness.error and vim.health.info or vim.health.ok
    report(text.line(harness.id .. ": " .. (harness.error or harness.program), 200))
  end
end

return M
