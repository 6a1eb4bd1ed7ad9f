-- The live list.
local buffer = require("subagent.buffer")
local item = require("subagent.item")
local state = require("subagent.state")
local text = require("subagent.text")

local M = {}

local HEADER_LINES = 1
local namespace = vim.api.nvim_create_namespace("subagent")
--- The key of the item on each line.
---@type table<integer, string>
local keys = {}

local mappings = {
  ["<CR>"] = "show",
  a = "answer",
  t = "attach",
  d = "diff",
  m = "merge",
  s = "send",
  L = "logs",
  x = "stop",
  c = "spawn",
}

---@param name string
---@return string
local function state_highlight(name)
  return "Subagent" .. name:gsub("^%l", string.upper)
end

local function define_highlights()
  for _, each in ipairs(item.states) do
    vim.api.nvim_set_hl(0, state_highlight(each[1]), { link = each[2], default = true })
  end
  for _, harness in pairs(state.harnesses) do
    if harness.color then
      vim.api.nvim_set_hl(0, "SubagentSigil" .. harness.color:sub(2), { fg = harness.color, default = true })
    end
  end
end

---@alias subagent.Cell [string, string?] text and its highlight

---@param each subagent.Item
---@return subagent.Cell[]
local function cells_of(each)
  local harness = state.harnesses[each.harness] or {}
  return {
    { each.ref and "»" or text.line(harness.sigil, 2), harness.color and "SubagentSigil" .. harness.color:sub(2) },
    { item.name(each) },
    { each.ref and text.line(each.ref:match("^(.*):"), 16) or item.short_id(each), "Comment" },
    { each.state, state_highlight((each.exit_code or 0) ~= 0 and "failed" or each.state) },
    { text.line(each.changes, 24), "Changed" },
    { item.doing(each) },
  }
end

---@return string
local function header()
  if not state.connected() then
    return "The daemon has gone. Waiting for it; any command starts it."
  end
  return (state.summary == "" and "No agents or jobs" or state.summary) .. "  (g? for help)"
end

---@param rows subagent.Cell[][]
---@return string[] lines
---@return [integer, integer, integer, string][] marks line, start, end and highlight
local function align(rows)
  local widths, lines, marks = {}, { header() }, {}
  for _, row in ipairs(rows) do
    for column, cell in ipairs(row) do
      widths[column] = math.max(widths[column] or 0, vim.fn.strwidth(cell[1]))
    end
  end
  for _, row in ipairs(rows) do
    local line, owed = "", 0
    for column, cell in ipairs(row) do
      if cell[1] ~= "" then
        line, owed = line .. (" "):rep(owed) .. cell[1], 0
        if cell[2] then
          table.insert(marks, { #lines, #line - #cell[1], #line, cell[2] })
        end
      end
      owed = owed + (widths[column] > 0 and widths[column] - vim.fn.strwidth(cell[1]) + 2 or 0)
    end
    table.insert(lines, line)
  end
  return lines, marks
end

--- Each cursor stays on its item, wherever that moves.
---@param list integer
local function render(list)
  local cursors = {}
  for _, window in ipairs(vim.fn.win_findbuf(list)) do
    cursors[window] = keys[vim.api.nvim_win_get_cursor(window)[1]]
  end
  local rows, line_of = {}, {}
  keys = {}
  for index, each in ipairs(state.sorted()) do
    rows[index] = cells_of(each)
    keys[index + HEADER_LINES] = item.key(each)
    line_of[item.key(each)] = index + HEADER_LINES
  end
  local lines, marks = align(rows)
  define_highlights()
  vim.api.nvim_buf_clear_namespace(list, namespace, 0, -1)
  buffer.fill(list, lines)
  table.insert(marks, { 0, 0, #lines[1], state.connected() and "Title" or "DiagnosticError" })
  for _, mark in ipairs(marks) do
    vim.api.nvim_buf_set_extmark(list, namespace, mark[1], mark[2], { end_col = mark[3], hl_group = mark[4] })
  end
  for window, key in pairs(cursors) do
    if line_of[key] then
      vim.api.nvim_win_set_cursor(window, { line_of[key], vim.api.nvim_win_get_cursor(window)[2] })
    end
  end
end

--- The item on the cursor's line, if that is in the list.
---@return subagent.Item?
function M.under_cursor()
  return vim.api.nvim_get_current_buf() == buffer.find("list") and state.items[keys[vim.fn.line(".")]] or nil
end

---@async
function M.open()
  state.open()
  keys = {}
  local list = buffer.show("list", "subagent", {}, "botright 12split")
  for option, value in pairs({ wrap = false, cursorline = true, number = false, relativenumber = false }) do
    vim.api.nvim_set_option_value(option, value, { scope = "local" })
  end
  for key, command in pairs(mappings) do
    vim.keymap.set("n", key, ("<Cmd>Subagent %s<CR>"):format(command), { buffer = list, nowait = true, desc = command })
  end
  vim.keymap.set("n", "g?", "<Cmd>help subagent-list<CR>", { buffer = list, desc = "help" })
  vim.api.nvim_create_autocmd("User", {
    group = vim.api.nvim_create_augroup("subagent.list", {}),
    pattern = "SubagentChanged",
    callback = function()
      if not vim.api.nvim_buf_is_loaded(list) then
        return true
      end
      render(list)
    end,
  })
  render(list)
  vim.fn.cursor(HEADER_LINES + 1, 1)
end

return M
