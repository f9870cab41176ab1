-- Keeps up or ends a load's claim.
-- keys   the entry, then its version keys
-- args   shape, the lease's token, action, then
--        for renew:    ms until the lease lapses, ms for which the fence is kept
--        for release:  nothing
--        for discard:  the fence. It releases, and removes the old entry that the load has shown to be out of date
-- reply  1 if the caller held the lease, or else 0

local function handle(keys, args)
  local key, shape, token, action = keys[1], args[1], args[2], args[3]
  local lease = on_field('HGET', key, shape .. ':lease')
  if action == 'discard' and redis.call('HGET', key, shape .. ':fence') == args[4] then
    redis.call('HDEL', key, shape)
  end
  if not lease or string.sub(lease, 1, TOKEN_LENGTH) ~= token then
    return { 0 }
  end
  if action == 'renew' then
    redis.call('HSET', key, shape .. ':lease', token .. ' ' .. integer(real_now + args[4]))
    keep(keys, 1, tonumber(args[5]))
  else
    redis.call('HDEL', key, shape .. ':lease')
  end
  return { 1 }
end
