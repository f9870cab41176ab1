-- Renews or releases a load's lease.
-- keys   the entry, then its version keys
-- args   token    the lease's, or empty for a load that has none
--        discard  empty, or the token of the load's fence: while that stands, the body that the load has outdated goes
--        life_ms  only to renew: ms for which the fence is kept
-- reply  1 if the caller held the lease, or else 0

local function handle(keys, args)
  local key, token, discard, life_ms = keys[1], args[1], args[2], tonumber(args[3])
  local value = typed('GET', key)
  local mark, fence, lease, lapses, at = head_of(value)
  local holds = token ~= '' and sub(lease, TOKEN_LENGTH + 1) == token
  local discards = discard ~= '' and sub(fence, 1, TOKEN_LENGTH) == discard
  if holds or discards then
    local body = discards and '' or sub(value, at)
    if holds and life_ms then
      lapses = now_ms + LEASE_MS
      keep_versions(keys, life_ms)
    elseif holds then
      lease = ''
    end
    force_set(key, head(mark, fence, lease, format('%.0f', lapses)) .. body, life_of(key, body ~= '', life_ms or 1))
  end
  return { holds and 1 or 0 }
end
