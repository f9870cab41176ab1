-- The fixed window: one count, which starts again when its window ends.
--
-- Value: when the window ends (7 bytes), and its count (7).
-- Lua knows no calendar, so for days, weeks and months b.calendar holds the four boundaries around the caller's own
-- time. The script's clock chooses among them.

local function newFixedWindow()
  local fixedWindow = {}

  local function windowEnd(b)
    if not b.calendar then return b.now - fmod(b.now, b.d) + b.d end
    local boundaries = { decode('>dddd', b.calendar) }
    for i = 1, 4 do
      if b.now < boundaries[i] then return boundaries[i] end
    end
    return b.now - fmod(b.now - boundaries[4], b.d) + b.d
  end

  function fixedWindow.load(b)
    local value = call('GET', b.key)
    if value and #value == 14 then
      b.ends, b.count = decode('>I7I7', value)
      -- A calendar's window can be a little longer than b.d.
      if b.ends > b.now + b.d + (b.calendar and b.d / 10 or CLOCK_SLACK) then b.ends, b.changed = b.now + b.d, true end
      if b.now < b.ends then return end
    end
    b.ends, b.count = windowEnd(b), 0
  end

  function fixedWindow.used(b)
    return b.count
  end

  function fixedWindow.untilFits(b, cost)
    return b.count + cost <= b.size and 0 or b.ends - b.now
  end

  function fixedWindow.add(b, cost)
    b.count = min(b.count + cost, MAX_USED)
  end

  function fixedWindow.receipt(b)
    return encode('>d', b.ends)
  end

  function fixedWindow.refund(b, permits, receipt)
    if decode('>d', receipt) == b.ends then b.count = max(b.count - permits, 0) end
  end

  function fixedWindow.save(b, ttl)
    call('SET', b.key, encode('>I7I7', b.ends, b.count), 'PX', ttl)
  end

  return fixedWindow
end
