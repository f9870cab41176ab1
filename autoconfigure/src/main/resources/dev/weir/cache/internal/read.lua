-- Reads an entry and, unless it only peeks, prepares the load that a miss needs.
-- keys   the entry, then its version keys
-- args   shape, cache name, tags, and:
--        mode     peek, fence, lease, or retry: a lease request from a caller who has been waiting
--        accept   any reports an entry with other tags; own takes that for a miss; none ignores the entry
--        now      ms on a test's clock, or empty
--        token    random; it becomes any new version, fence or lease
--        refresh  the age in ms from which an entry is to be reloaded, or 0
--        lease    ms until an unrenewed lease lapses
--        hold     ms for which the fence is kept
-- reply  verdict, entry or false, its age in ms, ms until it expires, whether it was corrupt, fence,
--        the token of another's lease;
--        for OTHER_TAGS, the verdict and the entry's tags

local FOUND, MISSING, LEASED, FENCED, BUSY, OTHER_TAGS = 0, 1, 2, 3, 4, 5
local HEADER = '^' .. FORMAT .. ' (%d+) (%d+) (%x+) ([^\n]*)\n'

-- Returns the verdict, the fence and any other holder. It writes with HSET first, which a full Redis refuses.
local function claim(keys, args, due)
  local key, shape, mode, token = keys[1], args[1], args[4], args[7]
  local versions = versions_of(keys, args[2], token)
  local fence, lease = unpack(redis.call('HMGET', key, shape .. ':fence', shape .. ':lease'))
  if not fence or string.sub(fence, TOKEN_LENGTH + 1) ~= versions then
    -- A load from before a clear cannot fill, so nobody should wait for it.
    fence = token .. versions
    redis.call('HSET', key, shape .. ':fence', fence)
    if lease then
      redis.call('HDEL', key, shape .. ':lease')
    end
    lease = false
  elseif mode == 'retry' and not lease then
    -- The holder ended without storing. Waiters load side by side, not one after another.
    mode = 'fence'
  end
  if mode ~= 'fence' then
    local lapses = lease and tonumber(string.sub(lease, TOKEN_LENGTH + 2))
    if lapses and lapses > real_now then
      return due and FOUND or BUSY, false, string.sub(lease, 1, TOKEN_LENGTH)
    end
    redis.call('HSET', key, shape .. ':lease', token .. ' ' .. integer(real_now + args[9]))
  end
  keep(keys, 1, tonumber(args[10]))
  return mode == 'fence' and FENCED or LEASED, fence
end

local function handle(keys, args)
  local entry, corrupt = on_field('HGET', keys[1], args[1])
  local age, remaining = 0, 0
  if entry and args[5] ~= 'none' then
    local written, expires, versions, tags = string.match(entry, HEADER)
    if not written then
      redis.call('HDEL', keys[1], args[1])
      entry, corrupt = false, true
    elseif tags ~= args[3] and args[5] ~= 'own' then
      return { OTHER_TAGS, tags }
    elseif tags ~= args[3] or versions ~= versions_of(keys, args[2]) then
      entry = false
    else
      local now = tonumber(args[6]) or real_now
      age, remaining = now - written, expires - now
    end
  else
    entry = false
  end

  local fresh = remaining > 0
  local peek = args[4] == 'peek'
  local due = fresh and not peek and args[8] ~= '0' and age >= tonumber(args[8])
  if fresh and not due then
    return { FOUND, entry, age, remaining }
  elseif peek then
    return { MISSING, entry, age, remaining, corrupt or false }
  end
  local claimed, verdict, fence, holder = pcall(claim, keys, args, due)
  if not claimed then
    -- A full Redis gives no claim, but its entry is still good as a hit, or for when the load fails.
    if not (entry and string.find(tostring(verdict), 'OOM ', 1, true)) then
      error(verdict, 0)
    end
    verdict = fresh and FOUND or MISSING
  end
  return { verdict, entry, age, remaining, corrupt or false, fence, holder }
end
