-- The concurrency bound: each call in progress holds a permit, which lapses after b.d unless its node renews it.
--
-- Value: a sorted set with a member "<JVM's random id>:<n>" for each call in progress, scored by when it lapses. The
-- caller sends the member as b.receipt. To add it again renews it, and a refund releases it.

local function newConcurrent()
  local concurrent = {}

  local ANY_MOMENT = 1

  function concurrent.load(b)
    b.count = call('ZCOUNT', b.key, b.now + 1, '+inf')
    -- The permits of a dead node must not outlast a lease because the clock has stepped back.
    local ahead = not b.settles and b.count >= b.size and call('ZCOUNT', b.key, b.now + b.d + CLOCK_SLACK, '+inf')
    if ahead and ahead > 0 then
      for _, member in ipairs(call('ZRANGE', b.key, -ahead, -1)) do
        call('ZADD', b.key, b.now + b.d, member)
      end
    end
  end

  function concurrent.used(b)
    return b.count
  end

  function concurrent.untilFits(b, cost)
    return b.count + cost <= b.size and 0 or ANY_MOMENT
  end

  function concurrent.add(b)
    b.count = b.count + call('ZADD', b.key, b.now + b.d, b.receipt)
  end

  function concurrent.refund(b)
    call('ZREM', b.key, b.receipt)
  end

  function concurrent.save(b)
    call('ZREMRANGEBYSCORE', b.key, '-inf', b.now)
    call('PEXPIRE', b.key, b.d / 1000 + b.grace)
  end

  return concurrent
end
