-- Read-only buffers for text that came from an agent or a host.
local M = {}

---@param name string
---@return integer?
function M.find(name)
  return vim.iter(vim.api.nvim_list_bufs()):find(function(buffer)
    return vim.api.nvim_buf_get_name(buffer) == "subagent://" .. name
  end)
end

---@param buffer integer
---@param lines string[]
function M.fill(buffer, lines)
  vim.bo[buffer].modifiable = true
  vim.api.nvim_buf_set_lines(buffer, 0, -1, false, lines)
  vim.bo[buffer].modifiable = false
end

--- A new buffer in which no modeline applies, whatever event another plugin replays in it.
---@return integer
function M.create()
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.bo[buffer].modeline = false
  vim.bo[buffer].bufhidden = "wipe"
  vim.bo[buffer].undolevels = -1
  return buffer
end

--- Shows `lines` in the buffer of this name, and enters its window.
---@param name string
---@param filetype string
---@param lines string[]
---@param split? string the command that makes its window
---@return integer buffer
function M.show(name, filetype, lines, split)
  local buffer = M.find(name)
  if not buffer then
    buffer = M.create()
    vim.api.nvim_buf_set_name(buffer, "subagent://" .. name)
    vim.keymap.set("n", "q", "<Cmd>quit<CR>", { buffer = buffer, nowait = true, desc = "Close" })
  end
  M.fill(buffer, lines)
  local window = vim.fn.win_findbuf(buffer)[1]
  if window then
    vim.api.nvim_set_current_win(window)
  else
    -- The list's window is too low to split.
    vim.cmd(split or (vim.bo.filetype == "subagent" and "topleft split" or "split"))
    vim.api.nvim_win_set_buf(0, buffer)
    vim.bo[buffer].filetype = filetype
  end
  return buffer
end

return M
