-- Stores a value, if nothing has invalidated it since its fence was taken.
-- keys   the entry, then its version keys
-- args   shape, cache name, tags
--        test_now  ms on a test's clock, or empty
--        fence     as read.lua gave it
--        ttl_ms    ms until the entry expires
--        stale_ms  ms for which it is kept after that, to serve if a load fails
--        value
--        channel, message  empty, unless this is a put. A put invalidates the key whether it stores or not
-- reply  1 if stored or else 0; why the message could not be published, or false

-- Versions outlive their entries by this much, as expiry is not exact.
local MARGIN_MS = 1000

-- A key that is refilled in time never expires, and would keep the shape of every earlier deploy.
local function drop_other_shapes(key, shape, expired_by)
  for _, field in ipairs(redis.call('HKEYS', key)) do
    if field ~= shape and #field == #shape then
      local other = redis.call('HGET', key, field)
      bytes_read = bytes_read + #other
      local expires = string.match(other,  '^' .. FORMAT .. ' %d+ (%d+) ')
      if expires and tonumber(expires) <= expired_by then
        redis.call('HDEL', key, field)
      end
    end
  end
end

local function handle(keys, args)
  local key = keys[1]
  local shape, cache, tags, test_now, fence, ttl_ms, stale_ms, value, channel, message = unpack(args)
  local is_put = channel ~= ''
  local versions = string.sub(fence, TOKEN_LENGTH + 1)
  local valid = on_field('HGET', key, (is_put and 'put' or shape) .. ':fence') == fence
    and versions_of(keys, cache) == versions
  local refusal = false
  if is_put then
    redis.call('DEL', key)
    refusal = publish(channel, message)
  end
  if not valid then
    return { 0, refusal }
  end

  local now = tonumber(test_now) or real_now
  local header = table.concat({ FORMAT, integer(now), integer(now + ttl_ms), versions, tags }, ' ')
  redis.call('HSET', key, shape, header .. '\n' .. value)
  redis.call('HDEL', key, shape .. ':fence', shape .. ':lease')
  local keep_ms = ttl_ms + stale_ms
  if redis.call('HLEN', key) == 1 then
    redis.call('PEXPIRE', key, keep_ms)
  else
    drop_other_shapes(key, shape, now - stale_ms)
    keep({ key }, 1, keep_ms)
  end
  keep(keys, 2, keep_ms + MARGIN_MS)
  return { 1, refusal }
end
