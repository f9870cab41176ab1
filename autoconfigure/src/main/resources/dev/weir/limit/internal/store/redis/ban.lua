-- A key's block, and the refusals that may lead to one.
--
-- Value: numbers of 7 bytes each.
--   while blocked   when the block ends, and its length. Version 0.2.0 writes no length, and reads one as a refusal
--                   that is too old to count
--   otherwise       0, and the time of each refusal that counts towards a ban, oldest first

local function newBans()
  local bans = {}

  local TIME_BYTES = 7

  -- Blocks the key, unless it is blocked for longer already. Its refusals then count from none.
  function bans.block(state, now, duration, grace)
    state.ends = max(state.ends, now + duration)
    call('SET', state.key, encode('>I7I7', state.ends, state.ends - now), 'PX', ceil((state.ends - now) / 1000) + grace)
  end

  -- A block that has more than its length left was stored before the clock stepped back. It then runs from now.
  function bans.load(key, now, grace)
    local value, state = call('GET', key), { key = key, ends = 0, refusals = '' }
    if not value or #value == 0 or #value % TIME_BYTES ~= 0 then return state end
    local ends, rest = decode('>I7', value), string.sub(value, TIME_BYTES + 1)
    if ends == 0 then
      state.refusals = rest
    elseif rest ~= '' and ends > now + decode('>I7', rest) + CLOCK_SLACK then
      bans.block(state, now, (decode('>I7', rest)), grace)
    else
      state.ends = ends
    end
    return state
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
