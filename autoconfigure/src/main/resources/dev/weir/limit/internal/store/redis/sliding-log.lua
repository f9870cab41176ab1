-- The sliding log: each permit counts for exactly one window after it was taken.
--
-- Value: a sorted set with one member per permit, scored by its time and named "<time>:<n>", where n counts the
-- permits of that instant from 1.

local function newSlidingLog()
  local slidingLog = {}

  local MAX_ENTRIES = 10000
  local MEMBERS_PER_COMMAND = 1000 -- unpack fails at about 8,000 values
  local SPARE_TRIM = 32

  -- Runs ZADD or ZREM on the members first..last of one instant.
  local function onMembers(command, key, time, first, last)
    local score = string.format('%.0f', time)
    local prefix, scored = score .. ':', command == 'ZADD'
    for from = first, last, MEMBERS_PER_COMMAND do
      local words, count = {}, 0
      for n = from, min(from + MEMBERS_PER_COMMAND - 1, last) do
        if scored then count, words[count + 1] = count + 1, score end
        count, words[count + 1] = count + 1, prefix .. n
      end
      call(command, key, unpack(words))
    end
  end

  -- Removes a few more expired members than the call has added, so that a cheap call is never a long one.
  local function trim(b)
    local most, expired = b.added + SPARE_TRIM, call('ZCOUNT', b.key, '-inf', b.now - b.d)
    if expired > most then
      for from = 1, most, MEMBERS_PER_COMMAND do
        call('ZREM', b.key, unpack(call('ZRANGE', b.key, 0, min(most - from, MEMBERS_PER_COMMAND - 1))))
      end
    elseif expired > 0 then
      call('ZREMRANGEBYSCORE', b.key, '-inf', b.now - b.d)
    end
  end

  function slidingLog.load(b)
    b.count, b.added = call('ZCOUNT', b.key, b.now - b.d + 1, '+inf'), 0
    b.newest = b.count > 0 and tonumber(call('ZRANGE', b.key, -1, -1, 'WITHSCORES')[2]) or 0
    if b.newest > b.now + CLOCK_SLACK then
      local counting = call('ZCOUNT', b.key, b.newest - b.d + 1, '+inf')
      call('DEL', b.key)
      b.count, b.newest = 0, 0
      slidingLog.add(b, counting)
      slidingLog.save(b, b.d / 1000 + b.grace)
    end
  end

  function slidingLog.used(b)
    return b.count
  end

  function slidingLog.untilFits(b, cost)
    local mayStay = b.size - cost
    if b.count <= mayStay then return 0 end
    if mayStay == 0 then return b.newest + b.d - b.now end
    local lastToGo = call('ZRANGE', b.key, -mayStay - 1, -mayStay - 1, 'WITHSCORES')
    return tonumber(lastToGo[2]) + b.d - b.now
  end

  function slidingLog.add(b, cost)
    cost = min(cost, MAX_ENTRIES - b.count)
    local earlier = call('ZCOUNT', b.key, b.now, b.now)
    onMembers('ZADD', b.key, b.now, earlier + 1, earlier + cost)
    b.count, b.added = b.count + cost, max(cost, 0)
    if cost > 0 then b.newest = max(b.newest, b.now) end
  end

  function slidingLog.receipt(b)
    return encode('>d', b.now)
  end

  function slidingLog.refund(b, permits, receipt)
    local time = decode('>d', receipt)
    local last = call('ZCOUNT', b.key, time, time)
    onMembers('ZREM', b.key, time, max(last - permits, 0) + 1, last)
    slidingLog.load(b)
  end

  function slidingLog.save(b, ttl)
    trim(b)
    call('PEXPIRE', b.key, ttl)
  end

  return slidingLog
end
