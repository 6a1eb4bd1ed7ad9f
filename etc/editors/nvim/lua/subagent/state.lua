-- A copy of the daemon's agents and jobs, which events keep current. It finds the daemon again after a
-- restart, but only a request of the user's starts one.
local Connection = require("subagent.connection")
local config = require("subagent.config")
local item = require("subagent.item")
local task = require("subagent.task")
local text = require("subagent.text")

local M = {}

---@type table<string, subagent.Item>
M.items = {}
---@type table<string, { sigil?: string, color?: string }>
M.harnesses = {}
M.summary = ""

local FIRST_RETRY_MS, SLOWEST_RETRY_MS, REDRAW_MS = 50, 3000, 20

---@type subagent.Connection?
local connection
--- The tasks that wait for an attempt to connect, while there is one.
---@type function[]?
local waiting
local following, loaded, publishing = false, false, false
local retry, pause = assert(vim.uv.new_timer()), FIRST_RETRY_MS

---@return boolean
function M.connected()
  return connection ~= nil
end

---@return string
local function summarize()
  local counts, parts = {}, {}
  for _, each in pairs(connection and M.items or {}) do
    counts[each.state] = (counts[each.state] or 0) + 1
  end
  for _, state in ipairs(item.states) do
    if counts[state[1]] then
      table.insert(parts, counts[state[1]] .. " " .. state[1])
    end
  end
  return table.concat(parts, ", ")
end

--- A burst of events makes one redraw.
local function publish()
  if publishing then
    return
  end
  publishing = true
  vim.defer_fn(function()
    publishing = false
    local before = M.summary
    M.summary = summarize()
    vim.api.nvim_exec_autocmds("User", { pattern = "SubagentChanged", modeline = false })
    if M.summary ~= before then
      vim.cmd("redrawstatus!")
    end
  end, REDRAW_MS)
end

---@param new subagent.Item
---@param old? subagent.Item
local function announce(new, old)
  local same = old
    and old.state == new.state
    and old.prompt == new.prompt
    and vim.tbl_get(old, "request", "id") == vim.tbl_get(new, "request", "id")
  if same or not vim.list_contains(config.options.notify, new.state) then
    return
  end
  local doing = item.doing(new)
  local fine = new.state == "done" or new.exit_code == 0
  local message = ("%s: %s%s"):format(item.name(new), new.state, doing ~= "" and " (" .. doing .. ")" or "")
  -- A longer line would stop the editor at a hit-enter prompt.
  text.notify(text.line(message, math.max(vim.v.echospace, 40)), fine and vim.log.levels.INFO or vim.log.levels.WARN)
end

---@param source subagent.Connection
---@param event table
local function on_event(source, event)
  local new = event.agent or event.job
  if event.type == "events.gap" then
    source:close()
  elseif vim.endswith(event.type, ".removed") then
    M.items[event.id] = nil
  elseif new then
    local old = M.items[event.id]
    M.items[event.id] = new
    -- An old agent that is not listed makes other events too, as when it is merged.
    if old or vim.endswith(event.type, ".state") then
      announce(new, old)
    end
  end
  publish()
end

---@async
---@param source subagent.Connection
local function load(source)
  local page = source:call("agent.list")
  local seq, listed = page.seq, page.agents
  while page.next do
    page = source:call("agent.list", { after = page.next })
    vim.list_extend(listed, page.agents)
  end
  vim.list_extend(listed, source:call("job.list", { cached = true, recent = true }).jobs)
  for _, harness in ipairs(source:call("harness.list").harnesses) do
    M.harnesses[harness.id] = harness
  end
  local before = M.items
  M.items = {}
  for _, each in ipairs(listed) do
    M.items[item.key(each)] = each
    -- What happened while we were away is news too.
    if loaded then
      announce(each, before[item.key(each)])
    end
  end
  loaded = true
  source.on_event = function(event)
    on_event(source, event)
  end
  source:call("events.subscribe", { since = seq })
end

local function retry_later()
  connection = nil
  retry:start(pause, 0, vim.schedule_wrap(M.reconnect))
  pause = math.min(pause * 2, SLOWEST_RETRY_MS)
end

--- Makes one attempt, or joins the one that is being made. Returns what went wrong, unless nothing listens.
---@async
---@return string?
local function connect()
  if connection then
    return nil
  elseif waiting then
    return (task.await(function(done)
      table.insert(waiting, done)
    end))
  end
  following, waiting = true, {}
  local opened
  ---@async
  local ok, problem = pcall(function()
    opened = Connection.open(config.socket())
    return opened and load(opened)
  end)
  if ok and opened then
    connection, pause = opened, FIRST_RETRY_MS
    retry:stop()
    opened:when_closed(function()
      retry_later()
      publish()
    end)
    publish()
  else
    if opened then
      opened:close()
    end
    retry_later()
  end
  for _, done in ipairs(waiting) do
    done(problem)
  end
  waiting = nil
  return problem
end

function M.reconnect()
  task.run(connect)
end

function M.follow()
  if not following then
    following = true
    vim.schedule(M.reconnect)
  end
end

---@async
local function start_daemon()
  local command = config.options.command --[[@as string]]
  if vim.fn.executable(command) == 0 then
    task.fail("no daemon runs, and %s is not installed (see :checkhealth subagent)", command)
  end
  local ended = task.await(function(done)
    vim.system({ command, "rpc" }, { env = { SUBAGENT_SOCKET = config.socket() } }, done)
  end)
  if ended.code ~= 0 then
    task.fail("%s", vim.trim(ended.stderr))
  end
end

--- Starts the daemon if need be. After it, `items` is current.
---@async
---@return subagent.Connection
function M.open()
  local problem = connect()
  if not connection and not problem then
    start_daemon()
    -- The first may only join an attempt that began before the daemon listened.
    problem = connect() or connect()
  end
  return connection or error(problem or ("no daemon answers on " .. config.socket()), 0)
end

---@async
---@param method string
---@param params? table
---@return table
function M.call(method, params)
  return M.open():call(method, params)
end

--- Those that need a person first.
---@return subagent.Item[]
function M.sorted()
  local ranks = {}
  for rank, state in ipairs(item.states) do
    ranks[state[1]] = rank
  end
  local sorted = vim.tbl_values(M.items)
  table.sort(sorted, function(a, b)
    local first, second = a.created_at or a.started_at or 0, b.created_at or b.started_at or 0
    if a.state ~= b.state then
      return (ranks[a.state] or 0) < (ranks[b.state] or 0)
    end
    return first < second or (first == second and a.id < b.id)
  end)
  return sorted
end

return M
