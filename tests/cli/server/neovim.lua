-- Works in Neovim 0.7, which Debian 12 has, and in later ones. Status 0 says that all went well.

local LONGEST_WAIT = 180 * 1000

local function wait_for(what, condition)
  assert(vim.wait(LONGEST_WAIT, condition, 20), 'waited in vain for ' .. what)
end

local function session()
  local config = { name = 'shdrift', cmd = { vim.env.SHDRIFT, 'server' }, root_dir = vim.fn.getcwd() }
  local status
  config.on_exit = function(code) status = code end
  local id
  local function edit(name)
    vim.cmd('hide edit ' .. name)
    id = vim.lsp.start and vim.lsp.start(config) or id or vim.lsp.start_client(config)
    vim.lsp.buf_attach_client(0, id)
    return vim.api.nvim_get_current_buf()
  end
  local function set_line(buffer, line, text)
    vim.api.nvim_buf_set_lines(buffer, line, line + 1, true, { text })
  end

  local main, library = edit('main.sh'), edit('lib.sh')
  local function count_is(count)
    return function() return #vim.diagnostic.get(library) == count end
  end
  local function ask(method, params)
    params.textDocument = { uri = vim.uri_from_bufnr(library) }
    return vim.lsp.buf_request_sync(library, method, params, LONGEST_WAIT)[id].result
  end

  set_line(library, 1, 'echo "é🙂 ${name:l}"')
  set_line(main, 0, '#!/bin/bash')
  wait_for('the mark on the unsaved line', function()
    local found = vim.diagnostic.get(library)[1]
    return found and found.code == 'zsh-modifier' and found.lnum == 1 and found.col == #'echo "é🙂 '
  end)
  set_line(main, 0, '#!/bin/zsh')
  wait_for('the mark to go', count_is(0))
  set_line(main, 0, '#!/bin/bash')
  wait_for('the mark to come back', count_is(1))

  -- Inside the expansion in every encoding.
  local at = { line = 1, character = 15 }
  wait_for('both outputs', function()
    local shown = ask('textDocument/hover', { position = at }).contents.value
    return shown:find('ITerm', 1, true) ~= nil and shown:find('iterm', 1, true) ~= nil
  end)

  local fix
  wait_for('a fix', function()
    local params = { range = { start = at, ['end'] = at }, context = { diagnostics = {} } }
    fix = ask('textDocument/codeAction', params)[1]
    return fix.isPreferred
  end)
  vim.lsp.util.apply_workspace_edit(fix.edit, vim.lsp.get_client_by_id(id).offset_encoding)
  wait_for('the fix to clear the mark', count_is(0))
  vim.cmd('write')

  local client = vim.lsp.get_client_by_id(id)
  if vim.fn.has('nvim-0.11') == 1 then client:stop(false) else client.stop(false) end
  wait_for('the server to end', function() return status ~= nil end)
  assert(status == 0, 'the server ended with status ' .. status)
end

local has_passed, failure = xpcall(session, debug.traceback)
if not has_passed then
  io.stderr:write(failure, '\n')
  vim.cmd('cquit')
end
vim.cmd('qall!')
