-- Stores a value, if nothing has invalidated it since its fence was taken.
-- keys   the entry, then its version keys
-- args   shape, cache name, tags, fence, ms to live, ms to keep (which adds the stale time), a test's now or empty, JSON;
--        a put adds the channel and the message, and invalidates the key whether it stores or not
-- reply  1 if stored or else 0, and why the message could not be published or false

-- Versions outlive their entries by this much, as expiry is not exact.
local MARGIN_MS = 1000

-- A key that is refilled in time never expires, and would keep the shape of every earlier deploy.
local function drop_other_shapes(key, shape, expired_by)
  for _, field in ipairs(redis.call('HKEYS', key)) do
    if field ~= shape and #field == #shape then
      local expires = string.match(redis.call('HGET', key, field), '^' .. FORMAT .. ' %d+ (%d+) ')
      if expires and tonumber(expires) <= expired_by then
        redis.call('HDEL', key, field)
      end
    end
  end
end

local function handle(keys, args)
  local key, shape, fence, is_put = keys[1], args[1], args[4], args[9]
  local versions = string.sub(fence, TOKEN_LENGTH + 1)
  local valid = on_field('HGET', key, (is_put and 'put' or shape) .. ':fence') == fence
    and versions_of(keys, args[2]) == versions
  local refusal = false
  if is_put then
    redis.call('DEL', key)
    refusal = publish(args[9], args[10])
  end
  if not valid then
    return { 0, refusal }
  end

  local now = tonumber(args[7]) or real_now
  local header = table.concat({ FORMAT, integer(now), integer(now + args[5]), versions, args[3] }, ' ')
  redis.call('HSET', key, shape, header .. '\n' .. args[8])
  redis.call('HDEL', key, shape .. ':fence', shape .. ':lease')
  local ms = tonumber(args[6])
  if redis.call('HLEN', key) == 1 then
    redis.call('PEXPIRE', key, ms)
  else
    drop_other_shapes(key, shape, now - (ms - args[5]))
    keep({ key }, 1, ms)
  end
  keep(keys, 2, ms + MARGIN_MS)
  return { 1, refusal }
end
