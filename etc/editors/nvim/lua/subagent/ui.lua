-- Questions, through vim.ui so that the user's own pickers apply. Each returns nil if it is cancelled.
local task = require("subagent.task")

local M = {}

---@async
---@generic T
---@param title string
---@param choices T[]
---@param format? fun(choice: T): string
---@return T?
function M.select(title, choices, format)
  return (task.await(function(done)
    vim.ui.select(choices, { prompt = title, format_item = format }, done)
  end))
end

---@async
---@param title string
---@return string?
function M.input(title)
  local typed = task.await(function(done)
    vim.ui.input({ prompt = title .. (title:find("%?$") and " " or ": ") }, done)
  end)
  return typed and typed:find("%S") and typed or nil
end

return M
