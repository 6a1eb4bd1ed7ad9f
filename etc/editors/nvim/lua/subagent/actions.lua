-- Commands that change something.
local caller = require("subagent.caller")
local config = require("subagent.config")
local item = require("subagent.item")
local state = require("subagent.state")
local task = require("subagent.task")
local text = require("subagent.text")
local ui = require("subagent.ui")
local views = require("subagent.views")

local M = {}

---@async
---@return table[]
function M.roles()
  return vim.tbl_filter(function(role)
    return not role.error
  end, state.call("role.list", { cwd = vim.fn.getcwd() }).roles)
end

---@async
---@param role? string
---@param prompt? string
---@param context? string
function M.spawn(role, prompt, context)
  local params = caller.with(config.options.spawn)
  role = role
    or (ui.select("Role", M.roles(), function(each)
      return text.line(each.id .. ": " .. (each.description or ""), 100)
    end) or {}).id
  prompt = role and (prompt or ui.input("Prompt for " .. role))
  if not prompt then
    return
  end
  params.role, params.prompt, params.context = role, prompt, context
  local spawned = state.call("agent.spawn", params)
  text.notify("Spawned " .. spawned.id:sub(1, 8))
  for _, warning in ipairs(spawned.warnings) do
    text.notify(warning, vim.log.levels.WARN)
  end
end

---@async
---@param target subagent.Item
---@param prompt? string
---@param context? string
function M.send(target, prompt, context)
  prompt = prompt or ui.input("Send to " .. item.name(target))
  if prompt then
    local sent = state.call("agent.send", caller.with({ ref = target.id, prompt = prompt, context = context }))
    text.notify(("Sent to %s as prompt %d"):format(item.name(target), sent.prompt))
  end
end

---@async
---@param target subagent.Item
---@param request subagent.Request
---@return string?
local function ask(target, request)
  local question, window = text.line(request.text, 60), vim.fn.win_getid()
  -- Nobody should allow what they cannot see the end of.
  local whole = question ~= request.text and views.display(target, "request", "text", request.text)
  vim.cmd.redraw()
  local title, answer = item.name(target) .. ": " .. question, nil
  if request.kind == "permission" then
    answer = ui.select(title, { "allow", "deny", "deny with a reason" })
  end
  if request.kind == "question" or answer == "deny with a reason" then
    answer = ui.input(answer and "Deny, because" or title)
  end
  if whole and vim.api.nvim_buf_is_valid(whole) then
    vim.api.nvim_buf_delete(whole, { force = true })
    vim.fn.win_gotoid(window)
  end
  return answer
end

--- The answer names the request that was shown, so it meets no later one.
---@async
---@param target subagent.Item
---@param answer? string
function M.answer(target, answer)
  local request = target.request
  if not request then
    task.fail("%s is not asking anything: it is %s", item.name(target), target.state)
  elseif request.kind ~= "permission" and request.kind ~= "question" then
    views.attach(target)
  else
    answer = answer or ask(target, request)
    if answer then
      state.call("agent.answer", { ref = target.id, answer = answer, request = request.id, environ = caller.environ() })
    end
  end
end

---@async
---@param target subagent.Item
function M.merge(target)
  local params = caller.with({ ref = target.id })
  local title = ("Merge %s into the current branch of %s?"):format(item.name(target), vim.fs.basename(params.cwd))
  local choice = ui.select(title, { "merge", "squash", "cancel" })
  if choice ~= "merge" and choice ~= "squash" then
    return
  end
  params.squash = choice == "squash"
  local merged = state.call("agent.merge", params)
  local outcome = merged.commit and ("Merged into %s: %s"):format(merged.into, merged.summary)
    or "Nothing to merge into " .. merged.into
  text.notify(outcome .. (merged.note and "\n" .. merged.note or ""))
  vim.cmd("silent! checktime")
end

---@async
---@param target subagent.Item
function M.stop(target)
  if ui.select(("Stop %s?"):format(item.name(target)), { "stop", "cancel" }) == "stop" then
    local params = { ref = item.key(target), environ = caller.environ() }
    local note = state.call(target.ref and "job.stop" or "agent.stop", params).note
    if note then
      text.notify(note, vim.log.levels.WARN)
    end
  end
end

return M
