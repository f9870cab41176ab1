-- The log that keeps an outbound limit from being exceeded in any window. The permits of one slice of time share an
-- entry, and count from when the last of them was taken. So it is small at any rate, and no permit comes back early.
--
-- Value: for each 64th of the window with calls, the time of the last (7 bytes) and their permits (7), oldest first.

local function newSlicedLog()
  local slicedLog = {}
  local SLICES, ENTRY_BYTES = 64, 14

  local function sameSlice(b, time, other)
    local length = ceil(b.d / SLICES)
    return floor(time / length) == floor(other / length)
  end

  local function newest(b)
    local last = b.entries[#b.entries]
    return last and last.time or 0
  end

  function slicedLog.load(b)
    local value = call('GET', b.key) or ''
    b.entries, b.count = {}, 0
    for at = 1, #value - ENTRY_BYTES + 1, ENTRY_BYTES do
      local time, count = decode('>I7I7', value, at)
      if time > b.now - b.d then
        b.entries[#b.entries + 1], b.count = { time = time, count = count }, b.count + count
      end
    end
    if newest(b) > b.now + CLOCK_SLACK then
      b.entries = { { time = b.now, count = b.count } }
      slicedLog.save(b, ceil(b.d / 1000) + b.grace)
    end
  end

  function slicedLog.used(b)
    return b.count
  end

  function slicedLog.untilFits(b, cost)
    local over = b.count + cost - b.size
    if over <= 0 then return 0 end
    for _, entry in ipairs(b.entries) do
      over = over - entry.count
      if over <= 0 then return entry.time + b.d - b.now end
    end
  end

  function slicedLog.add(b, cost)
    cost = min(cost, MAX_USED - b.count)
    if cost == 0 then return end
    local time = max(b.now, newest(b))
    local earlier = sameSlice(b, time, newest(b)) and table.remove(b.entries).count or 0
    b.entries[#b.entries + 1], b.count = { time = time, count = earlier + cost }, b.count + cost
  end

  function slicedLog.receipt(b)
    return encode('>d', max(b.now, newest(b)))
  end

  function slicedLog.refund(b, permits, receipt)
    local time = decode('>d', receipt)
    for i, entry in ipairs(b.entries) do
      if entry.time >= time and sameSlice(b, entry.time, time) then
        permits = min(permits, entry.count)
        entry.count, b.count = entry.count - permits, b.count - permits
        if entry.count == 0 then table.remove(b.entries, i) end
        return
      end
    end
  end

  function slicedLog.save(b, ttl)
    local parts = {}
    for i, entry in ipairs(b.entries) do
      parts[i] = encode('>I7I7', entry.time, entry.count)
    end
    call('SET', b.key, table.concat(parts), 'PX', ttl)
  end

  return slicedLog
end
