-- What a request tells the daemon about the editor.
local M = {}

--- The editor's environment, without what would lead an agent's programs back into this editor.
---@return string[]
function M.environ()
  local entries = {}
  for name, value in pairs(vim.uv.os_environ()) do
    if not vim.list_contains({ "", "NVIM", "VIM", "VIMRUNTIME", "MYVIMRC" }, name) then
      table.insert(entries, name .. "=" .. value)
    end
  end
  return entries
end

---@param params table
---@return table
function M.with(params)
  return vim.tbl_extend("force", params, { cwd = vim.fn.getcwd(), environ = M.environ() })
end

--- The lines of a command's range, under their file's name.
---@param call vim.api.keyset.create_user_command.command_args
---@return string?
function M.context(call)
  if call.range == 0 then
    return nil
  end
  local lines = vim.api.nvim_buf_get_lines(0, call.line1 - 1, call.line2, true)
  local body = table.concat(lines, "\n"):gsub("%z", "\239\191\189")
  local fence = "```"
  for run in body:gmatch("```+") do
    fence = #run >= #fence and run .. "`" or fence
  end
  local name = vim.fn.expand("%:.")
  return ("%s, lines %d-%d:\n%s%s\n%s\n%s"):format(
    name ~= "" and name or "An unnamed buffer",
    call.line1,
    call.line2,
    fence,
    vim.bo.filetype,
    body,
    fence
  )
end

return M
