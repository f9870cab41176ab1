-- The token bucket and the leaky bucket: a level that calls raise and time drains. They differ only in how a call
-- waits, which is in limit.lua.
--
-- Value: the level as whole + part / d permits, and its time. d is stored only to read the fraction after a change of
-- rate. Once a charge has a receipt, two more fields follow until the bucket is empty: when receipts began, and the
-- permits refunded since.

local function newBucket()
  local bucket = {}

  local function lower(b, whole, part)
    whole, part = b.whole - whole, b.part - part
    if part < 0 then whole, part = whole - 1, part + b.d end
    if whole < 0 or whole + part == 0 then whole, part, b.began = 0, 0, false end
    b.whole, b.part = whole, part
  end

  function bucket.load(b)
    local value = call('GET', b.key)
    if not value or (#value ~= 26 and #value ~= 40) then
      b.whole, b.part, b.time, b.began = 0, 0, b.now, false
      return
    end
    local whole, part, d, time = decode('>I7I6I6I7', value)
    b.began = false
    if #value == 40 then b.began, b.refunded = decode('>I7I7', value, 27) end
    if d ~= b.d then
      part = muldivUp(part, b.d, d)
      if part == b.d then whole, part = whole + 1, 0 end
    end
    -- After a failover the clock can step back. The bucket then stands still until it has caught up.
    b.whole, b.part, b.time = whole, part, max(time, b.now)
    if b.now > time then lower(b, muldiv(b.now - time, b.n, b.d)) end
  end

  function bucket.used(b)
    return b.part > 0 and b.whole + 1 or b.whole
  end

  function bucket.untilFits(b, cost)
    local over = b.whole + cost - b.size
    if over < 0 or over + b.part == 0 then return 0 end
    local time, remainder = muldiv(over, b.d, b.n)
    return b.time - b.now + time + ceil((remainder + b.part) / b.n)
  end

  function bucket.add(b, cost)
    b.whole = min(b.whole + cost, MAX_USED)
  end

  function bucket.receipt(b, cost)
    if not b.began then b.began, b.refunded = b.time, 0 end
    return encode('>dddddd', b.began, b.refunded, b.time, cost, b.whole, b.part)
  end

  -- Had the charge been smaller, the level would be lower now, but by no more than the lowest level since: the rest has
  -- drained already, and to give it back would free other callers' permits. That lowest level is at least the charge
  -- itself, and at least the level just after it less later refunds, each less what has drained.
  function bucket.refund(b, permits, receipt)
    local began, refunded, time, cost, whole, part = decode('>dddddd', receipt)
    if b.began ~= began then return end
    whole = whole - (b.refunded - refunded)
    if whole < cost then whole, part = cost, 0 end
    local drainedWhole, drainedPart = muldiv(max(b.time - time, 0), b.n, b.d)
    whole, part = whole - drainedWhole, part - drainedPart
    if part < 0 then whole, part = whole - 1, part + b.d end
    if whole < 0 then return end
    if whole >= permits then whole, part = permits, 0 end
    b.refunded = min(b.refunded + permits, MAX_USED)
    lower(b, whole, part)
  end

  function bucket.save(b, ttl)
    local value = encode('>I7I6I6I7', b.whole, b.part, b.d, b.time)
    if b.began then value = value .. encode('>I7I7', b.began, b.refunded) end
    call('SET', b.key, value, 'PX', ttl)
  end

  return bucket
end
