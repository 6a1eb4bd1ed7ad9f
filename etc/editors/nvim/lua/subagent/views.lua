-- Commands that show something of an agent's or a job's.
local buffer = require("subagent.buffer")
local caller = require("subagent.caller")
local item = require("subagent.item")
local state = require("subagent.state")
local task = require("subagent.task")
local text = require("subagent.text")

local M = {}

--- The daemon's rolling tail is this long.
local LOG_PAGES = 8

--- Commands that are given in the buffer are about the same item.
---@param target subagent.Item
---@param kind string
---@param filetype string
---@param content? string
---@return integer buffer
function M.display(target, kind, filetype, content)
  local shown = buffer.show(item.short_id(target) .. "/" .. kind, filetype, text.lines(content))
  vim.b[shown].subagent_ref = item.key(target)
  return shown
end

---@async
---@param method string
---@param params table
---@return string
local function read_pages(method, params)
  local pages = {}
  -- A log may grow faster than we read it.
  repeat
    local page = state.call(method, params)
    table.insert(pages, page.text or "")
    params.from = page.cursor
  until not page.more or (method ~= "agent.result" and #pages > LOG_PAGES)
  return table.concat(pages)
end

---@async
---@param target subagent.Item
function M.logs(target)
  local params = { ref = item.key(target), environ = target.ref and caller.environ() or nil }
  M.display(target, "log", "text", read_pages(target.ref and "job.logs" or "agent.logs", params))
  vim.cmd("normal! G")
end

--- Its request, its answer, or while it works its screen.
---@async
---@param target subagent.Item
function M.show(target)
  if target.ref then
    M.logs(target)
    return
  end
  local outcome = state.call("agent.result", { ref = target.id })
  if outcome.request then
    M.display(target, "request", "text", outcome.request.text)
  elseif outcome.state == "queued" then
    text.notify(("%s is queued%s"):format(item.name(target), target.message and ": " .. target.message or ""))
  elseif vim.list_contains({ "starting", "working" }, outcome.state) then
    M.display(target, "screen", "text", state.call("agent.peek", { ref = target.id }).text)
  else
    local rest = { ref = target.id, prompt = outcome.prompt, from = outcome.cursor }
    local answer = (outcome.text or "") .. (outcome.more and read_pages("agent.result", rest) or "")
    local verdict = ("%s: %s\n\n"):format(outcome.state, outcome.message or outcome.reason)
    M.display(target, "answer", "markdown", (outcome.state == "done" and "" or verdict) .. answer)
  end
end

---@async
---@param target subagent.Item
function M.diff(target)
  local diff = state.call("agent.diff", { ref = target.id, environ = caller.environ() })
  if diff.note then
    text.notify(diff.note, vim.log.levels.WARN)
  end
  if (diff.text or "") == "" then
    text.notify(item.name(target) .. " has no unmerged changes")
    return
  end
  M.display(target, "diff", "diff", diff.text)
  if diff.truncated then
    text.notify("Cut at 1 MiB; for the rest: subagentctl diff " .. item.short_id(target), vim.log.levels.WARN)
  end
end

---@async
---@param target subagent.Item
function M.attach(target)
  local argv = state.call("agent.attach", { ref = target.id }).argv
  local terminal = buffer.create()
  vim.cmd("tab sbuffer " .. terminal)
  local job = vim.fn.jobstart(vim.list_extend({ "env", "-u", "TMUX" }, argv), {
    term = true,
    on_exit = function(_, status)
      if status == 0 and vim.api.nvim_buf_is_valid(terminal) then
        vim.api.nvim_buf_delete(terminal, { force = true })
      end
    end,
  })
  if job <= 0 then
    task.fail("cannot run %s", argv[1])
  end
  vim.cmd.startinsert()
end

return M
