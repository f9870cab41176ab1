-- A key's block, and the refusals that may lead to one.
--
-- Value: when the block ends, then the time of each recent refusal, oldest first.

local function newBans()
  local bans = {}

  local TIME_BYTES = 7

  function bans.load(key)
    local value = call('GET', key)
    if not value or #value == 0 or #value % TIME_BYTES ~= 0 then return { key = key, ends = 0, refusals = '' } end
    return { key = key, ends = decode('>I7', value), refusals = string.sub(value, TIME_BYTES + 1) }
  end

  -- Blocks the key, unless it is blocked for longer already. Its refusals then count from none.
  function bans.block(state, now, duration, grace)
    state.ends = max(state.ends, now + duration)
    call('SET', state.key, encode('>I7', state.ends), 'PX', ceil((state.ends - now) / 1000) + grace)
  end

  -- Notes a refusal, and blocks the key if that is one more than the rule allows in any one period.
  function bans.countRefusal(state, now, rule, grace)
    local refusals, first = state.refusals, 1
    if refusals ~= '' and decode('>I7', refusals, #refusals - TIME_BYTES + 1) > now + CLOCK_SLACK then refusals = '' end
    while first < #refusals and decode('>I7', refusals, first) <= now - rule.period do
      first = first + TIME_BYTES
    end
    refusals = string.sub(refusals, first) .. encode('>I7', now)
    if #refusals / TIME_BYTES > rule.allowed then return bans.block(state, now, rule.duration, grace) end
    call('SET', state.key, encode('>I7', 0) .. refusals, 'PX', ceil(rule.period / 1000) + grace)
  end

  return bans
end
