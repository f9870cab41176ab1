-- Blocks a key by hand, and keeps the list of a limit's blocked keys. Only the endpoint reads the list.
--
-- keys[1]   for 'block', the key's block; otherwise the list, a sorted set of encoded keys, scored by when their
--           blocks end
-- args      the operation, a test's clock or -1, microseconds, and an encoded key
-- reply     for 'block', the time until the block ends; for 'read', each key and the time until its block ends

local MOST_LISTED = 1000

local function listed(list, first, last)
  return call('ZRANGE', list, first, last, 'WITHSCORES')
end

local function handle(keys, args)
  local key, operation, micros, member = keys[1], args[1], tonumber(args[3]), args[4]
  local now, grace = clock(tonumber(args[2]))
  if operation == 'block' then
    local bans = newBans()
    local state = bans.load(key, now, grace)
    bans.block(state, now, micros, grace)
    return { state.ends - now }
  elseif operation == 'list' then
    call('ZREMRANGEBYSCORE', key, '-inf', now)
    call('ZADD', key, now + micros, member)
    if call('ZCOUNT', key, '-inf', '+inf') > MOST_LISTED then call('ZREM', key, listed(key, 0, 0)[1]) end
    call('PEXPIRE', key, ceil((listed(key, -1, -1)[2] - now) / 1000) + grace)
    return {}
  elseif operation == 'unlist' then
    return { call('ZREM', key, member) }
  end
  local reply = listed(key, 0, -1)
  for i = 2, #reply, 2 do
    reply[i] = reply[i] - now
  end
  return reply
end
