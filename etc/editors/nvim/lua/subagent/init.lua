-- What a configuration calls. See :help subagent.
local M = {}

--- Sets options, and starts following the daemon if one runs.
---@param options? subagent.Options
function M.setup(options)
  require("subagent.config").set(options or {})
  require("subagent.state").follow()
end

--- Counts such as "1 blocked, 3 working". It holds no text of an agent's, and never waits.
---@return string
function M.statusline()
  local state = require("subagent.state")
  state.follow()
  return state.summary
end

return M
