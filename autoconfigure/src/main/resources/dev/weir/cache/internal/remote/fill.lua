-- Stores a value, if nothing has invalidated it since its fence was taken.
-- keys   the entry, then its version keys
-- args   settings, with spaces between them:
--          shape, cache name
--          test_now  ms on a test's clock, or empty
--          stale_ms  ms for which the entry is kept after it expires, to serve if a load fails
--        tags
--        fence   as read.lua gave it
--        ttl_ms  ms until the entry expires
--        value
--        channel, message  only for a put, which invalidates the key whether it stores or not
-- reply  1 if stored or else 0; why the message could not be published, if it could not

-- Versions outlive their entries by this much, as expiry is not exact.
local MARGIN_MS = 1000

-- A key that is refilled in time never expires, and would keep the shape of every earlier deploy.
local function drop_other_shapes(key, shape, expired_by)
  for _, field in ipairs(call('HKEYS', key)) do
    if field ~= shape and #field == #shape then
      local other = call('HGET', key, field)
      bytes_read = bytes_read + #other
      local expires = match(other, '^' .. FORMAT .. ' %d+ (%d+) ')
      if expires and tonumber(expires) <= expired_by then
        call('HDEL', key, field)
      end
    end
  end
end

local settings_of = memoised(function(text)
  local shape, cache, test_now, stale_ms = match(text, '^(%S+) (%S+) (%S*) (%S+)$')
  local now = tonumber(test_now) or real_now
  return {
    shape = shape, fence_field = shape .. ':fence', lease_field = shape .. ':lease', cache = cache,
    now = now, stale_ms = tonumber(stale_ms), header_start = FORMAT .. ' ' .. integer(now) .. ' ',
  }
end)

local function handle(keys, args)
  local key, s = keys[1], settings_of(args[1])
  local tags, fence, ttl_ms, value, channel, message = unpack(args, 2, 7)
  local versions = sub(fence, TOKEN_LENGTH + 1)
  local valid = on_field('HGET', key, channel and 'put:fence' or s.fence_field) == fence
    and versions_of(keys, s.cache) == versions
  local refusal
  if channel then
    call('DEL', key)
    refusal = publish(channel, message)
  end
  if not valid then
    return { 0, refusal }
  end

  call('HSET', key, s.shape, s.header_start .. integer(s.now + ttl_ms) .. ' ' .. versions .. ' ' .. tags .. '\n' .. value)
  call('HDEL', key, s.fence_field, s.lease_field)
  local keep_ms = ttl_ms + s.stale_ms
  if call('HLEN', key) == 1 then
    call('PEXPIRE', key, keep_ms)
  else
    drop_other_shapes(key, s.shape, s.now - s.stale_ms)
    keep(key, keep_ms)
  end
  keep_versions(keys, keep_ms + MARGIN_MS)
  return { 1, refusal }
end
