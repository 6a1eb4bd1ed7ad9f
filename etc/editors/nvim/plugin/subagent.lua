if vim.g.loaded_subagent then
  return
end
vim.g.loaded_subagent = true

vim.api.nvim_create_user_command("Subagent", function(call)
  require("subagent.commands").run(call)
end, {
  nargs = "*",
  range = true,
  desc = "Spawn, watch and steer coding agents",
  complete = function(word, line, column)
    return require("subagent.commands").complete(word, line:sub(1, column))
  end,
})
