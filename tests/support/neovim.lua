-- The init file of the Neovim under test. It records notifications, and holds each question until a test replies.
_G.notes, _G.questions = {}, {}
vim.o.modeline = true

vim.notify = function(message)
  table.insert(_G.notes, message)
end

vim.ui.input = function(options, reply)
  table.insert(_G.questions, { prompt = options.prompt, reply = reply })
end

vim.ui.select = function(choices, options, reply)
  vim.ui.input(options, function(start)
    reply(vim.iter(choices):find(function(choice)
      return vim.startswith((options.format_item or tostring)(choice), start)
    end))
  end)
end
