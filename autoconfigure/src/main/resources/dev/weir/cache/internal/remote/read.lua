-- Reads an entry and, unless it only peeks, prepares the load that a miss needs.
-- keys   the entry, then its version keys
-- args   shape, cache name, tags
--        test_now    ms on a test's clock, or empty
--        accept      any reports an entry with other tags; own takes that for a miss; none ignores the entry
--        refresh_ms  the age from which an entry is to be reloaded, or 0
--        action      peek, fence, lease, or retry: a lease request from a caller who has been waiting
--        token       random; it becomes any new version, fence or lease
--        lease_ms    ms until an unrenewed lease lapses
--        fence_ms    ms for which the fence is kept
-- reply  status, entry or false, its age in ms, ms until it expires, 1 if it was corrupt, fence, the token of another
--        load's lease; or OTHER_TAGS and the entry's tags

local FOUND, MISSING, LEASED, FENCED, BUSY, OTHER_TAGS = 0, 1, 2, 3, 4, 5
local HEADER = '^' .. FORMAT .. ' (%d+) (%d+) (%x+) ([^\n]*)\n'

-- Returns the status, the fence and any other holder. Its first write is an HSET, so a full Redis refuses all of it.
local function claim(keys, shape, cache, due, action, token, lease_ms, fence_ms)
  local key = keys[1]
  local versions = versions_of(keys, cache, token)
  local fence, lease = unpack(redis.call('HMGET', key, shape .. ':fence', shape .. ':lease'))
  if not fence or string.sub(fence, TOKEN_LENGTH + 1) ~= versions then
    -- A load from before a clear cannot fill, so nobody should wait for it.
    fence = token .. versions
    redis.call('HSET', key, shape .. ':fence', fence)
    if lease then
      redis.call('HDEL', key, shape .. ':lease')
    end
    lease = false
  elseif action == 'retry' and not lease then
    -- The holder ended without storing. Waiters load side by side, not one after another.
    action = 'fence'
  end
  if action ~= 'fence' then
    local lapses = lease and tonumber(string.sub(lease, TOKEN_LENGTH + 2))
    if lapses and lapses > real_now then
      return due and FOUND or BUSY, false, string.sub(lease, 1, TOKEN_LENGTH)
    end
    redis.call('HSET', key, shape .. ':lease', token .. ' ' .. integer(real_now + lease_ms))
  end
  keep(keys, 1, tonumber(fence_ms))
  return action == 'fence' and FENCED or LEASED, fence
end

local function handle(keys, args)
  local key = keys[1]
  local shape, cache, tags, test_now, accept, refresh_ms, action, token, lease_ms, fence_ms = unpack(args)
  local entry, corrupt = on_field('HGET', key, shape)
  if entry then bytes_read = bytes_read + #entry end
  local age, remaining = 0, 0
  if entry and accept ~= 'none' then
    local written, expires, versions, stored_tags = string.match(entry, HEADER)
    if not written then
      redis.call('HDEL', key, shape)
      entry, corrupt = false, true
    elseif stored_tags ~= tags and accept ~= 'own' then
      return { OTHER_TAGS, stored_tags }
    elseif stored_tags ~= tags or versions ~= versions_of(keys, cache) then
      entry = false
    else
      local now = tonumber(test_now) or real_now
      age, remaining = now - written, expires - now
    end
  else
    entry = false
  end

  local fresh = remaining > 0
  local due = fresh and action ~= 'peek' and refresh_ms ~= '0' and age >= tonumber(refresh_ms)
  if fresh and not due then
    return { FOUND, entry, age, remaining }
  elseif action == 'peek' then
    return { MISSING, entry, age, remaining, corrupt and 1 or 0 }
  end
  local claimed, status, fence, holder = pcall(claim, keys, shape, cache, due, action, token, lease_ms, fence_ms)
  if not claimed then
    local failure = status
    -- A full Redis gives no claim, but its entry is still good as a hit, or for when the load fails.
    if not (entry and string.find(tostring(failure), 'OOM ', 1, true)) then
      error(failure, 0)
    end
    status = fresh and FOUND or MISSING
  end
  return { status, entry, age, remaining, corrupt and 1 or 0, fence, holder }
end
