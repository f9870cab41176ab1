-- A token bucket as people write one by hand: the baseline of one script per call.
-- KEYS: bucket. ARGV: capacity, milliseconds per token. Reply: 1 if allowed, else 0.
local capacity, interval = tonumber(ARGV[1]), tonumber(ARGV[2])
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local full_at = math.max(tonumber(redis.call('GET', KEYS[1])) or now, now) + interval
if full_at - now > capacity * interval then
  return 0
end
redis.call('SET', KEYS[1], full_at, 'PX', full_at - now)
return 1
