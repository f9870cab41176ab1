-- The sliding window: this window's count, plus the last one's weighted by how much of it is still in view.
--
-- Value: when this window started (7 bytes), its count (7), and the last window's count (7).

local function newSlidingWindow()
  local slidingWindow = {}

  function slidingWindow.load(b)
    b.start, b.current, b.previous = b.now - fmod(b.now, b.d), 0, 0
    local value = call('GET', b.key)
    if not value or #value ~= 21 then return end
    local start, current, previous = decode('>I7I7I7', value)
    if start >= b.start then
      b.current, b.previous, b.changed = current, previous, start > b.now + CLOCK_SLACK
      if not b.changed then b.start = start end
    elseif start == b.start - b.d then
      b.previous = current
    end
  end

  function slidingWindow.used(b)
    return b.current + muldivUp(b.previous, min(b.start + b.d - b.now, b.d), b.d)
  end

  function slidingWindow.untilFits(b, cost)
    local room = b.size - cost
    if slidingWindow.used(b) <= room then return 0 end
    local ends = b.start + b.d
    if b.current <= room then
      return ends - muldiv(room - b.current, b.d, b.previous) - b.now
    end
    return ends + b.d - muldiv(room, b.d, b.current) - b.now
  end

  function slidingWindow.add(b, cost)
    b.current = min(b.current + cost, MAX_USED)
  end

  function slidingWindow.receipt(b)
    return encode('>d', b.start)
  end

  function slidingWindow.refund(b, permits, receipt)
    local start = decode('>d', receipt)
    if start == b.start then
      b.current = max(b.current - permits, 0)
    elseif start == b.start - b.d then
      b.previous = max(b.previous - permits, 0)
    end
  end

  function slidingWindow.save(b, ttl)
    call('SET', b.key, encode('>I7I7I7', b.start, b.current, b.previous), 'PX', ttl)
  end

  return slidingWindow
end
