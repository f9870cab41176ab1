-- Renews or releases a load's lease.
-- keys   the entry, then its version keys
-- args   shape
--        token          the lease's, or empty for a load that has none
--        discard_fence  empty, or the load's fence: while that is valid, the entry that the load has outdated is removed
--        lease_ms       only to renew: ms until the lease lapses
--        fence_ms       only to renew: ms for which the fence is kept
-- reply  1 if the caller held the lease, or else 0

local function handle(keys, args)
  local key = keys[1]
  local shape, token, discard_fence, lease_ms, fence_ms = unpack(args)
  local lease = on_field('HGET', key, shape .. ':lease')
  if discard_fence ~= '' and call('HGET', key, shape .. ':fence') == discard_fence then
    call('HDEL', key, shape)
  end
  if not lease or sub(lease, 1, TOKEN_LENGTH) ~= token then
    return { 0 }
  end
  if lease_ms then
    call('HSET', key, shape .. ':lease', token .. ' ' .. integer(real_now + lease_ms))
    keep(key, tonumber(fence_ms))
    keep_versions(keys, tonumber(fence_ms))
  else
    call('HDEL', key, shape .. ':lease')
  end
  return { 1 }
end
