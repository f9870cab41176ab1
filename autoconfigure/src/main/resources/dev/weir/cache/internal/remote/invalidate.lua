-- Removes entries (with their fences and leases) and versions, then tells the other nodes. It only deletes, so it
-- works on a full Redis.
-- keys   entry keys and version keys; any past the last argument are left alone
-- args   the channel, the message, then per key the one cache whose version goes, or empty for the whole key
-- reply  why the message could not be published, or false
local function handle(keys, args)
  local channel, message = args[1], args[2]
  local BEFORE_CACHES = 2

  for i = 1, #args - BEFORE_CACHES do
    local cache = args[BEFORE_CACHES + i]
    if cache == '' then
      redis.call('DEL', keys[i])
    else
      on_field('HDEL', keys[i], cache)
    end
  end
  return { publish(channel, message) }
end
