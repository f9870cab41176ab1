-- Removes entries (with their fences and leases) and versions, then tells the other nodes. It only deletes, so it
-- works on a full Redis.
-- keys   entry keys and version keys; any past the last argument are left alone
-- args   the channel, the message, then per key the one cache whose version goes, or empty for the whole key
-- reply  why the message could not be published, or false

-- Once Redis has taken one message, the other calls of the round trip share a second. They have the same sender.
local shared_message

local function announce(channel, message)
  if shared_message then
    shared_message[#shared_message + 1] = match(message, '\n.*')
    return false
  end
  local refusal = publish(channel, message)
  if not refusal then
    shared_message = { match(message, '^[^\n]*') }
    after_calls = function()
      if #shared_message > 1 then publish(channel, table.concat(shared_message)) end
    end
  end
  return refusal
end

local function handle(keys, args)
  local channel, message = args[1], args[2]
  local BEFORE_CACHES = 2

  for i = 1, #args - BEFORE_CACHES do
    local cache = args[BEFORE_CACHES + i]
    if cache == '' then
      call('DEL', keys[i])
    else
      on_field('HDEL', keys[i], cache)
    end
  end
  return { announce(channel, message) }
end
