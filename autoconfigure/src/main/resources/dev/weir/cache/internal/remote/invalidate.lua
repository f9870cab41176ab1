-- Replaces entries (with their fences and leases) and versions by marks, then tells the other nodes. It works on a full
-- Redis.
-- keys   entry keys and version keys; any past the last argument are left alone
-- args   the channels, the message; for more than a plain invalidation of one entry, also:
--        writer  empty, or that of the puts which follow
--        mode    empty; hold, which dates the marks ahead, so that nothing is stored until the next; or, to repeat
--                invalidations after a failover, the micros at which each was made
--        per key: empty for an entry, the one cache whose version goes, or ! for all of them. For a key that
--                holds a secret, and so must get no mark: | to delete it, or |<cache> to delete that version
-- reply  the time in micros; why the message could not be published, or false

local BEFORE_TARGETS = 4
local MARK_TEXT = tostring(MARK_MS)
local plain_tombstone = head(new_mark(now, ''), '', '', '0')

-- Once Redis has taken one message, the other calls of the round trip share a second. They have the same sender.
local shared_message, shared_channels, sender_end

local function announce(channels, message)
  if channels == shared_channels then
    shared_message[#shared_message + 1] = sub(message, sender_end)
    return false
  end
  local refusal = publish(channels, message)
  if not refusal and not shared_channels then
    shared_channels, sender_end = channels, find(message, '\n', 1, true)
    shared_message = { sub(message, 1, sender_end - 1) }
    after_calls = function()
      if #shared_message > 1 then publish(channels, table.concat(shared_message)) end
    end
  end
  return refusal
end

local function invalidate_entry(key, time, writer, made)
  local value = (made or writer ~= '') and typed('GET', key)
  local mark, _, _, _, at = head_of(value)
  local previous, last = changed_at(mark, writer)
  -- A repeat spares what was put since, as that cannot be loaded again.
  if not (made and (value == false or (last >= made and was_put(value, at)))) then
    force_set(key, head(new_mark(time, writer, previous), '', '', '0'), MARK_MS)
  end
end

local function invalidate_version(key, cache, time, writer, made)
  local field = cache == '!' and cache or '!' .. cache
  local marks = typed('HMGET', key, field, '!')
  local previous, last = changed_at(marks and marks[1], writer)
  if made and math.max(last, (changed_at(marks and marks[2]))) >= made then return end
  if marks and cache ~= '!' then call('HDEL', key, cache) else call('DEL', key) end
  try('HSET', key, field, new_mark(time, writer, previous))
  if call('PTTL', key) < MARK_MS then call('PEXPIRE', key, MARK_MS) end
end

local function handle(keys, args)
  local writer, mode = args[3], args[4]
  if not writer then
    -- The usual call: one entry, and nothing to keep of its old mark.
    if try('SET', keys[1], plain_tombstone, 'PX', MARK_TEXT).err then force_set(keys[1], plain_tombstone, MARK_MS) end
    return { now, announce(args[1], args[2]) or nil }
  end
  local time = mode == 'hold' and now + HOLD_MICROS or now
  local next_made = mode ~= '' and string.gmatch(mode, '%d+')
  for i = 1, #args - BEFORE_TARGETS do
    local cache, made = args[BEFORE_TARGETS + i], next_made and tonumber(next_made() or nil)
    if cache == '' then
      invalidate_entry(keys[i], time, writer, made)
    elseif cache == '|' then
      call('DEL', keys[i])
    elseif sub(cache, 1, 1) == '|' then
      typed('HDEL', keys[i], sub(cache, 2))
    else
      invalidate_version(keys[i], cache, time, writer, made)
    end
  end
  return { now, announce(args[1], args[2]) }
end
