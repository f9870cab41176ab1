-- Reads an entry and, unless it only peeks, prepares the load that a miss needs.
-- keys   the entry, then its version keys
-- args   settings, with spaces between them:
--          shape, cache name
--          test_now    ms on a test's clock, or empty
--          accept      any reports an entry with other tags; own takes that for a miss; none ignores the entry
--          refresh_ms  the age from which an entry is to be reloaded, or 0
--          action      peek, fence, lease, or retry: a lease request from a caller who has been waiting
--          lease_ms    ms until an unrenewed lease lapses
--          fence_ms    ms for which the fence is kept
--        tags
--        token  random; it becomes any new version, fence or lease
-- reply  status; the fence, the token of another load's lease with BUSY, the entry's tags with OTHER_TAGS, or false;
--        then, unless there was no entry: the entry or false, its age in ms, ms until it expires, 1 if it was corrupt

local FOUND, MISSING, LEASED, FENCED, BUSY, OTHER_TAGS = 0, 1, 2, 3, 4, 5
local HEADER = '^' .. FORMAT .. ' (%d+) (%d+) (%x+) ([^\n]*)\n'
local NO_KEY = -2

local settings_of = memoised(function(text)
  local shape, cache, test_now, accept, refresh_ms, action, lease_ms, fence_ms =
    match(text, '^(%S+) (%S+) (%S*) (%S+) (%S+) (%S+) (%S+) (%S+)$')
  return {
    shape = shape, fence_field = shape .. ':fence', lease_field = shape .. ':lease', cache = cache,
    now = tonumber(test_now) or real_now, accept = accept, refresh_ms = tonumber(refresh_ms), action = action,
    lease_end = ' ' .. integer(real_now + lease_ms), fence_ms = tonumber(fence_ms),
  }
end)

-- Returns the status, and the fence or the other holder. Its first write is an HSET, so a full Redis refuses all of it.
local function claim(keys, s, due, token)
  local key, action = keys[1], s.action
  local versions = versions_of(keys, s.cache, token)
  local life, fence, lease = call('PTTL', key), false, false
  if life ~= NO_KEY then
    fence, lease = unpack(call('HMGET', key, s.fence_field, s.lease_field))
  end
  if not fence or sub(fence, TOKEN_LENGTH + 1) ~= versions then
    -- A load from before a clear cannot fill, so nobody should wait for its lease.
    fence = token .. versions
    if action ~= 'fence' then
      call('HSET', key, s.fence_field, fence, s.lease_field, token .. s.lease_end)
    else
      call('HSET', key, s.fence_field, fence)
      if lease then call('HDEL', key, s.lease_field) end
    end
  elseif action == 'retry' and not lease then
    -- The holder ended without storing. Waiters load side by side, not one after another.
    action = 'fence'
  elseif action ~= 'fence' then
    local lapses = lease and tonumber(sub(lease, TOKEN_LENGTH + 2))
    if lapses and lapses > real_now then
      return due and FOUND or BUSY, sub(lease, 1, TOKEN_LENGTH)
    end
    call('HSET', key, s.lease_field, token .. s.lease_end)
  end
  keep(key, s.fence_ms, life)
  keep_versions(keys, s.fence_ms)
  return action == 'fence' and FENCED or LEASED, fence
end

local function handle(keys, args)
  local key, s, tags, token = keys[1], settings_of(args[1]), args[2], args[3]
  local entry, corrupt = on_field('HGET', key, s.shape)
  if entry then bytes_read = bytes_read + #entry end
  local age, remaining = 0, 0
  if entry and s.accept ~= 'none' then
    local written, expires, versions, stored_tags = match(entry, HEADER)
    if not written then
      call('HDEL', key, s.shape)
      entry, corrupt = false, true
    elseif stored_tags ~= tags and s.accept ~= 'own' then
      return { OTHER_TAGS, stored_tags }
    elseif stored_tags ~= tags or versions ~= versions_of(keys, s.cache) then
      entry = false
    else
      age, remaining = s.now - written, expires - s.now
    end
  else
    entry = false
  end

  local fresh = remaining > 0
  local due = fresh and s.refresh_ms > 0 and age >= s.refresh_ms
  local status, detail = fresh and FOUND or MISSING, false
  if s.action ~= 'peek' and (due or not fresh) then
    local claimed, outcome, fence_or_holder = pcall(claim, keys, s, due, token)
    if claimed then
      status, detail = outcome, fence_or_holder
    elseif not (entry and string.find(tostring(outcome), 'OOM ', 1, true)) then
      -- A full Redis gives no claim, but its entry is still good as a hit, or for when the load fails.
      error(outcome, 0)
    end
  end
  if entry or corrupt then
    return { status, detail, entry, age, remaining, corrupt and 1 or nil }
  end
  return { status, detail }
end
