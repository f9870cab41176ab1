-- Finds out whether this is another server process than before. It may then lack invalidations, so a new epoch begins,
-- in which no loaded entry is valid.
-- keys   the version key of the application's caches, and maybe that of shared caches
-- args   known  the server id that this node last saw, or - if this is its first look
--        token  it becomes any new epoch
-- reply  the server id, which is empty where INFO is refused; 1 if it may be another process, or else 0

local function handle(keys, args)
  local known, any_changed = args[1], false
  local info = try('INFO', 'server')
  local server = type(info) == 'string' and sub(match(info, 'run_id:(%x+)') or '', 1, TOKEN_LENGTH) or ''
  for _, key in ipairs(keys) do
    local epoch = typed('HGET', key, '#epoch')
    local stored = sub(epoch or '', TOKEN_LENGTH + 1)
    local changed = (known ~= '-' and (server == '' or server ~= known)) or (server ~= '' and stored ~= '' and server ~= stored)
    if changed and epoch ~= nil and call('PTTL', key) ~= -2 then
      local life = call('PTTL', key)
      call('HDEL', key, '#epoch') -- After this, even a full Redis takes the write.
      call('HSET', key, '#epoch', args[2] .. server)
      call('PEXPIRE', key, math.max(life, MARK_MS))
    end
    any_changed = any_changed or changed
  end
  return { server, any_changed and 1 or 0 }
end
