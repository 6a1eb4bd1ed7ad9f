-- Text from agents and hosts, made fit to show.
local M = {}

--- Without escape sequences or control characters, other than newline and tab.
---@param text? string
---@return string
function M.plain(text)
  local plain = (text or "")
    :gsub("\27[%]PX^_][^\a\27\n]*\a?", "")
    :gsub("\27%[[ -?]*[@-~]?", "")
    :gsub("\27[ -/]*[0-~]?", "")
    :gsub("[%z\1-\8\11-\31\127]", "")
    :gsub("\194[\128-\159]", "")
  return plain
end

---@param text? string
---@return string[]
function M.lines(text)
  return vim.split((M.plain(text):gsub("\n$", "")), "\n", { plain = true })
end

--- Plain, on one line, and at most `width` columns wide.
---@param text? string
---@param width integer
---@return string
function M.line(text, width)
  local line = vim.trim((M.plain(text):gsub("[ \t\n]+", " ")))
  if vim.fn.strwidth(line) <= width then
    return line
  end
  line = vim.fn.strcharpart(line, 0, width - 1)
  while vim.fn.strwidth(line) >= width do
    line = vim.fn.strcharpart(line, 0, vim.fn.strchars(line) - 1)
  end
  return line .. "…"
end

---@param message string
---@param level? integer
function M.notify(message, level)
  vim.notify(M.plain(message), level or vim.log.levels.INFO, { title = "subagent" })
end

---@param message string
function M.complain(message)
  M.notify(message, vim.log.levels.ERROR)
end

return M
