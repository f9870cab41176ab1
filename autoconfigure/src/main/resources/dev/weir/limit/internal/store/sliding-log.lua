-- The sliding log: each permit counts for exactly one window after it was taken.
--
-- Value: a sorted set with one member per permit, scored by its time and named "<time>:<n>", where n counts the
-- permits of that instant from 1.

local function newSlidingLog()
  local slidingLog = {}

  local MAX_ENTRIES = 10000

  local function member(time, n)
    return string.format('%.0f:%d', time, n)
  end

  function slidingLog.load(b)
    b.count = call('ZCOUNT', b.key, b.now - b.d + 1, '+inf')
  end

  function slidingLog.used(b)
    return b.count
  end

  function slidingLog.untilFits(b, cost)
    local mayStay = b.size - cost
    if b.count <= mayStay then return 0 end
    local lastToGo = call('ZRANGE', b.key, -mayStay - 1, -mayStay - 1, 'WITHSCORES')
    return tonumber(lastToGo[2]) + b.d - b.now
  end

  function slidingLog.add(b, cost)
    cost = min(cost, MAX_ENTRIES - b.count)
    local earlier = call('ZCOUNT', b.key, b.now, b.now)
    for n = earlier + 1, earlier + cost do
      call('ZADD', b.key, b.now, member(b.now, n))
    end
    b.count = b.count + cost
  end

  function slidingLog.receipt(b)
    return encode('>d', b.now)
  end

  function slidingLog.refund(b, permits, receipt)
    local time = decode('>d', receipt)
    local last = call('ZCOUNT', b.key, time, time)
    for n = max(last - permits, 0) + 1, last do
      call('ZREM', b.key, member(time, n))
    end
    slidingLog.load(b)
  end

  function slidingLog.save(b, ttl)
    call('ZREMRANGEBYSCORE', b.key, '-inf', b.now - b.d)
    call('PEXPIRE', b.key, ttl)
  end

  return slidingLog
end
