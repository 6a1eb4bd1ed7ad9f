-- One JSON-RPC connection to the daemon's socket.
local task = require("subagent.task")

---@class subagent.Connection
---@field private pipe uv.uv_pipe_t
---@field private last_id integer
---@field private waiting table<integer, function>
---@field private partial string[] the start of a line that has not ended
---@field on_event? fun(event: table)
---@field private on_close? fun()
local Connection = {}
Connection.__index = Connection

local LIMIT_REQUEST = 8 * 1024 * 1024
local GONE = "the daemon went away before it answered; check whether that took effect"

--- Returns nil if nothing listens.
---@async
---@param path string
---@return subagent.Connection?
function Connection.open(path)
  local file = vim.uv.fs_stat(path)
  if not file then
    return nil
  elseif file.uid ~= vim.uv.getuid() then
    -- Requests carry the whole environment.
    task.fail("%s belongs to another user", path)
  end
  local pipe = assert(vim.uv.new_pipe())
  local problem = task.await(function(done)
    pipe:connect(path, done)
  end)
  if problem then
    pipe:close()
    return nil
  end
  local self = setmetatable({ pipe = pipe, last_id = 0, waiting = {}, partial = {} }, Connection)
  pipe:read_start(vim.schedule_wrap(function(_, data)
    if data then
      self:receive(data)
    else
      self:close()
    end
  end))
  return self
end

function Connection:close()
  if self.pipe:is_closing() then
    return
  end
  self.pipe:close()
  for _, done in pairs(self.waiting) do
    done({ error = { message = GONE } })
  end
  self.waiting = {}
  if self.on_close then
    self.on_close()
  end
end

--- Calls `callback` once the connection has closed, which may be now.
---@param callback fun()
function Connection:when_closed(callback)
  self.on_close = callback
  if self.pipe:is_closing() then
    callback()
  end
end

---@param data string
function Connection:receive(data)
  local pieces = vim.split(data, "\n", { plain = true })
  for index, piece in ipairs(pieces) do
    table.insert(self.partial, piece)
    if index < #pieces and not self.pipe:is_closing() then
      local line = table.concat(self.partial)
      self.partial = {}
      self:dispatch(line)
    end
  end
end

---@param line string
function Connection:dispatch(line)
  local ok, message = pcall(vim.json.decode, line, { luanil = { object = true } })
  if not ok or type(message) ~= "table" then
    self:close()
  elseif message.method == "event" and self.on_event then
    self.on_event(message.params)
  elseif self.waiting[message.id] then
    self.waiting[message.id](message)
    self.waiting[message.id] = nil
  end
end

--- Returns the result, or ends the task with the daemon's message.
---@async
---@param method string
---@param params? table
---@return table
function Connection:call(method, params)
  self.last_id = self.last_id + 1
  local id = self.last_id
  local request = vim.json.encode({ jsonrpc = "2.0", id = id, method = method, params = params or vim.empty_dict() })
  if #request > LIMIT_REQUEST then
    task.fail("the request is larger than the limit of 8 MiB; select less")
  elseif self.pipe:is_closing() then
    task.fail(GONE)
  end
  local reply = task.await(function(done)
    self.waiting[id] = done
    self.pipe:write(request .. "\n")
  end)
  if reply.error then
    task.fail("%s", reply.error.message)
  end
  return reply.result
end

return Connection
