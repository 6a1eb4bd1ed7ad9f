-- :Subagent: its words, what they are about, and their completion.
local actions = require("subagent.actions")
local caller = require("subagent.caller")
local item = require("subagent.item")
local list = require("subagent.list")
local state = require("subagent.state")
local task = require("subagent.task")
local ui = require("subagent.ui")
local views = require("subagent.views")

local M = {}

local COMPLETION_PATIENCE_MS = 1000

---@class subagent.Command
---@field run async fun(subject: any, rest?: string, context?: string)
---@field offers? fun(each: subagent.Item): any which items to choose from; without it, it is about none
---@field jobs? boolean whether it takes a job
---@field text? boolean whether it takes further text

---@return boolean
local function any()
  return true
end

---@param member string
---@return fun(each: subagent.Item): any
local function has(member)
  return function(each)
    return each[member]
  end
end

---@type table<string, subagent.Command>
local commands = {
  list = { run = list.open },
  spawn = { run = actions.spawn, text = true },
  send = { run = actions.send, offers = any, text = true },
  answer = { run = actions.answer, offers = has("request"), text = true },
  show = { run = views.show, offers = any, jobs = true },
  logs = { run = views.logs, offers = any, jobs = true },
  diff = { run = views.diff, offers = has("worktree") },
  merge = { run = actions.merge, offers = has("changes") },
  attach = { run = views.attach, offers = has("open") },
  stop = { run = actions.stop, offers = any, jobs = true },
}

---@param command subagent.Command
---@return subagent.Item[]
local function candidates(command)
  return vim.tbl_filter(function(each)
    return (command.jobs or not each.ref) and command.offers(each)
  end, state.sorted())
end

---@async
---@param name string
---@param ref? string
---@return subagent.Item?
local function choose(name, ref)
  if ref then
    local found = state.call("ref.resolve", { refs = { ref } }).refs[1]
    return state.items[found.id] or state.call(found.kind .. ".status", { ref = found.id })
  end
  state.open()
  local offered = candidates(commands[name])
  if #offered == 0 then
    task.fail("there is nothing to %s", name == "logs" and "show" or name)
  end
  return #offered == 1 and offered[1]
    or ui.select("Subagent " .. name, offered, function(each)
      return ("%s  %s  %s"):format(item.name(each), item.short_id(each), each.state)
    end)
end

--- The first word, and the rest as it was typed.
---@param line? string
---@return string?, string?
local function split(line)
  local word, rest = (line or ""):match("^%s*(%S+)%s*(.*)$")
  return word, rest ~= "" and rest or nil
end

---@param call vim.api.keyset.create_user_command.command_args
function M.run(call)
  local name, arguments = split(call.args)
  name = name or (call.range > 0 and "spawn" or "list")
  local command, word, rest = commands[name], split(arguments)
  local context = caller.context(call)
  local pointed, ref = not word and list.under_cursor(), word or vim.b.subagent_ref
  ---@async
  task.run(function()
    if not command then
      task.fail("no command %q (see :help :Subagent)", name)
    elseif not command.text and (rest or (word and not command.offers)) then
      task.fail("%s: unexpected %q", name, rest or word)
    elseif not command.offers then
      command.run(word, rest, context)
      return
    end
    local target = pointed or choose(name, ref)
    if target and target.ref and not command.jobs then
      task.fail("%s is for agents, and %s is a job", name, item.name(target))
    elseif target then
      command.run(target, rest, context)
    end
  end)
end

---@async
---@param name string
---@return string[]
local function subjects(name)
  if name == "spawn" then
    return vim.tbl_map(has("id"), actions.roles())
  end
  state.open()
  return vim.tbl_map(function(each)
    return each.name and each.name:match("^[%w._-]+$") or item.short_id(each)
  end, commands[name] and commands[name].offers and candidates(commands[name]) or {})
end

---@param word string
---@param line string up to the cursor
---@return string[]
function M.complete(word, line)
  local before = vim.split(line:sub(1, #line - #word):match("Sub%a*%s(.*)") or "", "%s+", { trimempty = true })
  local choices = #before == 0 and vim.fn.sort(vim.tbl_keys(commands)) or #before > 1 and {} or nil
  if not choices then
    ---@async
    task.run(function()
      choices = subjects(before[1])
    end, function()
      choices = {}
    end)
    vim.wait(COMPLETION_PATIENCE_MS, function()
      return choices ~= nil
    end, 5)
  end
  return vim.tbl_filter(function(choice)
    return vim.startswith(choice, word)
  end, choices or {})
end

return M
