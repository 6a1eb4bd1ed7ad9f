-- Coroutines, so that a sequence of requests and questions reads as one and never holds up the editor.
local text = require("subagent.text")

local M = {}

--- Runs `body` as a task. An error ends it, and goes to `on_error` or else to the user.
---@param body async fun()
---@param on_error? fun(message: string)
function M.run(body, on_error)
  coroutine.wrap(function()
    local ok, message = pcall(body)
    if not ok then
      (on_error or text.complain)(tostring(message))
    end
  end)()
end

--- Calls `start` with a callback, and returns what that is called with, on the main loop.
---@async
---@param start fun(done: function)
---@return any, any
function M.await(start)
  local task = coroutine.running()
  start(vim.schedule_wrap(function(first, second)
    assert(coroutine.resume(task, first, second))
  end))
  return coroutine.yield()
end

--- Ends the task with a message for the user.
---@param format string
---@param ... any
function M.fail(format, ...)
  error(format:format(...), 0)
end

return M
