-- The token bucket and the leaky bucket: a level that calls raise and time drains. They differ only in how a call
-- waits, which is in limit.lua.
--
-- Value, with the bytes of each field:
--   whole (5), part (6)       the level, which is whole + part / d permits
--   n (4), d (6)              the rate at which it has been draining. It brings the level up to now, and the caller's
--                             rate takes over from there
--   time (7)                  when the level was so
--   began (7), refunded (7)   when receipts began, and the permits refunded since. They are there from the first charge
--                             with a receipt, until the bucket is empty or its rate changes
--
-- While there are receipts, a call that waits is charged as of its turn, so the time can lie ahead. A refund then frees
-- only what is still in use at the last turn, and cannot give a second caller a turn that is taken. Such a lead must
-- not be taken for a clock that has stepped back. So began then also holds the lead: it is MARKED, plus the lead in
-- seconds times IDS, plus its own value modulo IDS.

local function newBucket()
  local bucket = {}
  local MARKED, IDS = 2 ^ 52, 2 ^ 23
  local LONGEST_UNMARKED_LEAD = 60e6 -- nodes of earlier versions give turns too, and do not mark them

  local function lower(b, d, whole, part)
    whole, part = b.whole - whole, b.part - part
    if part < 0 then whole, part = whole - 1, part + d end
    if whole < 0 or whole + part == 0 then whole, part, b.began = 0, 0, false end
    b.whole, b.part = whole, part
  end

  function bucket.load(b)
    local value = call('GET', b.key)
    b.began = false
    if not value or (#value ~= 28 and #value ~= 42) then
      b.whole, b.part, b.time = 0, 0, b.now
      return
    end
    local whole, part, n, d, time = decode('>I5I6I4I6I7', value)
    if #value == 42 then b.began, b.refunded = decode('>I7I7', value, 29) end
    if time > b.now + CLOCK_SLACK then
      local lead = b.began and max(floor((b.began - MARKED) / IDS), 0) * 1e6 or 0
      local slack = max(CLOCK_SLACK, b.began and min(b.maxWait, LONGEST_UNMARKED_LEAD) or 0)
      if time > b.now + lead + slack then time, b.changed = b.now + lead, true end
    end
    b.whole, b.part, b.time = whole, part, time
    if b.now > time then
      b.time = b.now
      lower(b, d, muldiv(b.now - time, n, d))
    end
    if n ~= b.n or d ~= b.d then
      if b.began and b.time > b.now then
        -- The turns ahead become debt again, which drains at the new rate.
        local ahead, aheadPart = muldiv(b.time - b.now, n, d)
        b.time, b.whole = b.now, min(b.whole + ahead + 1, MAX_USED)
        lower(b, d, 0, d - aheadPart)
      end
      b.part, b.began, b.changed = muldivUp(b.part, b.d, d), false, true
      if b.part == b.d then b.whole, b.part = b.whole + 1, 0 end
    end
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

  function bucket.drainUntil(b, time)
    if time > b.time then
      lower(b, b.d, muldiv(time - b.time, b.n, b.d))
      b.time = time
    end
  end

  function bucket.add(b, cost)
    local whole = b.whole + cost
    b.whole = whole < MAX_USED and whole or MAX_USED
  end

  function bucket.receipt(b, cost)
    if not b.began then b.began, b.refunded = b.time, 0 end
    return encode('>dddddd', b.began, b.refunded, b.time, cost, b.whole, b.part)
  end

  -- Had the charge been smaller, the level would be lower now, but by no more than the lowest level since: the rest has
  -- drained already, and to give it back would free other callers' permits. That lowest level is at least the charge
  -- itself, and at least the level just after it less later refunds, each less what has drained.
  --
  -- In a funnel, callers who came later have their turns already, so only the last charge can be made smaller.
  function bucket.refund(b, permits, receipt)
    local began, refunded, time, cost, whole, part = decode('>dddddd', receipt)
    if not b.began or b.began % IDS ~= began % IDS then return end
    whole = whole - (b.refunded - refunded)
    if whole < cost then whole, part = cost, 0 end
    local drainedWhole, drainedPart = muldiv(max(b.time - time, 0), b.n, b.d)
    whole, part = whole - drainedWhole, part - drainedPart
    if part < 0 then whole, part = whole - 1, part + b.d end
    if whole < 0 or (b.paced and (b.whole > whole or (b.whole == whole and b.part > part))) then return end
    if whole >= permits then whole, part = permits, 0 end
    b.refunded = b.refunded + min(permits, MAX_USED)
    lower(b, b.d, whole, part)
  end

  function bucket.save(b, ttl)
    local value = encode('>I5I6I4I6I7', b.whole, b.part, b.n, b.d, b.time)
    local began = b.began
    if began then
      if b.time > b.now or began >= MARKED then began = MARKED + ceil((b.time - b.now) / 1e6) * IDS + began % IDS end
      value = value .. encode('>I7I7', began, b.refunded)
    end
    call('SET', b.key, value, 'PX', ttl)
  end

  return bucket
end
