-- Fetches an entry or, if there is none that the caller has not rejected yet, prepares the load that a miss needs.
-- keys   the entry, then its version keys
-- args   settings, with spaces between them:
--          shape, cache name, server id
--          action   peek only fetches; marks only gives the marks; versions does that and creates missing versions;
--                   fence and lease take those; retry asks for the lease for a caller who has been waiting
--          life_ms  ms for which the fence is kept
--        token  it becomes any new version, fence or lease
--        seen   how a body begins that the caller has rejected, or * for any; with marks and versions, the writer
-- reply  status, <versions> or false, the time in micros
--        with FOUND, the string or false; otherwise 1 if the rejected body is still there, or false
--        the token of the fence, unless that is the caller's own; with BUSY, that of the other load's lease
--        unless there is no mark, what changed_at gives for the latest

local FOUND, LEASED, FENCED, BUSY = 0, 1, 2, 3
local lapses_text = format('%.0f', now_ms + LEASE_MS)
local last_settings, shape, cache, server, action, life_text, life_ms

local function handle(keys, args)
  if args[1] ~= last_settings then
    last_settings = args[1]
    shape, cache, server, action, life_text = match(last_settings, '^(%S*) (%S+) (%S*) (%S+) (%S+)$')
    life_ms = tonumber(life_text)
  end
  local key, token, seen = keys[1], args[2], args[3]
  local value = get(key, shape)
  if action == 'peek' then
    return { FOUND, value and shared_versions(keys, cache), now, value }, true
  end
  if action == 'lease' and not value then
    -- The usual miss, which needs none of the cases below.
    local versions, changed, latest = shared_versions(keys, cache, token, server)
    keep_versions(keys, life_ms)
    call('SET', key, '2  ' .. token .. versions .. ' ' .. shape .. token .. ' ' .. lapses_text .. '\n', 'PX', life_text)
    return latest == 0 and { LEASED, versions, now } or { LEASED, versions, now, false, false, changed, latest }
  end

  local mark, fence, lease, lapses, at = head_of(value)
  local has_body = value and at <= #value
  local claims = action ~= 'marks' and action ~= 'versions'
  local rejected = has_body and claims and sub(value, at, at + SEEN_LENGTH - 1) == seen
  if has_body and claims and not rejected and seen ~= '*' then
    return { FOUND, (shared_versions(keys, cache)), now, value }
  end

  local writer = claims and '' or seen
  local versions, changed, latest = versions_of(keys, cache, writer, action ~= 'marks' and token, server)
  if mark ~= '' then
    local by_others, by_any = changed_at(mark, writer)
    changed, latest = math.max(changed, by_others), math.max(latest, by_any)
  end
  if action ~= 'marks' then keep_versions(keys, life_ms) end
  if not claims then
    return { FOUND, versions, now, false, false, changed, latest }
  end

  local status, own_lease = action == 'fence' and FENCED or LEASED, shape .. token
  if sub(fence, TOKEN_LENGTH + 1) ~= versions then
    -- A load from before a clear cannot fill, so nobody should wait for its lease. A node of format 1 has no fence here.
    if fence ~= '' then lease = '' end
    fence = token .. versions
  elseif action == 'retry' and lease == '' then
    -- The holder ended without storing. Waiters load side by side, not one after another.
    status = FENCED
  end
  if status == LEASED and lease ~= '' and lease ~= own_lease and lapses > now_ms then
    if sub(lease, 1, TOKEN_LENGTH) == shape then
      return { BUSY, versions, now, rejected and 1, sub(lease, TOKEN_LENGTH + 1) }
    end
    status = FENCED -- That load stores a value of another type, so waiting for it is no use.
  end
  local body = has_body and at > 1 and sub(value, at) or ''
  local new_head = status == LEASED and head(mark, fence, own_lease, lapses_text) or head(mark, fence, lease, format('%.0f', lapses))
  set(key, new_head .. body, value and life_of(key, body ~= '', life_ms) or life_ms)
  if latest == 0 then
    return { status, versions, now, rejected and 1, sub(fence, 1, TOKEN_LENGTH) }
  end
  return { status, versions, now, rejected and 1, sub(fence, 1, TOKEN_LENGTH), changed, latest }
end
