-- Removes entries (with their fences and leases) and versions, then tells the other nodes. It only deletes, so it
-- works on a full Redis.
-- KEYS   entry keys and version keys
-- ARGV   the channel, the message, then per key the one cache whose version goes, or empty for the whole key
-- reply  why the message could not be published, or false

local channel, message = ARGV[1], ARGV[2]
local FIRST_CACHE = 3

for i, key in ipairs(KEYS) do
  local cache = ARGV[FIRST_CACHE + i - 1]
  if cache == '' then
    redis.call('DEL', key)
  else
    on_field('HDEL', key, cache)
  end
end
return { publish(channel, message) }
