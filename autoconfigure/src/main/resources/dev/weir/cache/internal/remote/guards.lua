-- Keeps the invalidations of writes in progress, so that any node can carry out those of a writer that has stopped.
-- keys   a sorted set of "<token>\n<target id>\n...", scored by 16 times its deadline in ms plus the times it was due
-- args   how many guards to add or renew, then those, then the guards to remove; or none, to take those that are due
-- reply  the guards that are due

local LAPSE_MS, TIMES, MOST_TAKEN, KEY_MS = 5000, 6, 100, 31536000000
local deadline = 16 * (math.floor(redis_micros / 1000) + LAPSE_MS)
local call = redis.call

-- A writer that is only cut off may commit later, so its guard falls due again and again, for half a minute.
local function take_due(key)
  local due, first = {}, call('ZRANGE', key, 0, MOST_TAKEN - 1, 'WITHSCORES')
  for i = 1, #first, 2 do
    local guard, score = first[i], tonumber(first[i + 1])
    if score > deadline - 16 * LAPSE_MS then break end
    due[#due + 1] = guard
    call('ZREM', key, guard)
    if score % 16 + 1 < TIMES then call('ZADD', key, deadline + score % 16 + 1, guard) end
  end
  return due
end

local function handle(keys, args)
  local key, added = keys[1], tonumber(args[1])
  local due = added and {} or take_due(key)
  if added and #args > added + 1 then
    call('ZREM', key, unpack(args, added + 2))
  elseif added then
    call('ZREM', key, '') -- After this, even a full Redis takes the writes.
  end
  for i = 2, (added or 0) + 1 do
    call('ZADD', key, deadline, args[i])
  end
  call('PEXPIRE', key, KEY_MS)
  return due
end
