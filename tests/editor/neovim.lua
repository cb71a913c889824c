-- Edits the shop as a person would, with the set-up of the guide, and prints what Neovim then shows.
local function wait(is_so)
  assert(vim.wait(60000, is_so, 20), "it did not happen in time")
end

local seen = {}
vim.cmd.edit("checkout/checkout/events.py")
local events = vim.api.nvim_get_current_buf()
wait(function() return #vim.lsp.get_clients({ bufnr = events }) == 1 end)

vim.cmd([[9s/"user_id"/"account_id"/]])
wait(function() return #vim.diagnostic.get(events) == 1 end)
local found = vim.diagnostic.get(events)[1]
seen.diagnostic = { line = found.lnum + 1, code = found.code, message = found.message }

vim.api.nvim_win_set_cursor(0, { 9, 10 })
vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.isPreferred end })
wait(function() return #vim.diagnostic.get(events) == 0 end)

vim.cmd("hide edit finance/nightly_reconciliation.sql")
seen.reader = vim.trim(vim.fn.getline(4))
vim.fn.search("account_id'")
vim.lsp.buf.definition()
wait(function() return vim.api.nvim_get_current_buf() == events end)
seen.definition = vim.fn.line(".")

io.write(vim.json.encode(seen))
