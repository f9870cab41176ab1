-- Shared by the algorithms. Times are microseconds, and every number is a whole one below 2^53, where Lua is exact.
-- Stored times count from the epoch. Stored strings are unsigned big-endian numbers, and one of an unknown length
-- counts as an unused budget. Released versions read and write the same values.
--
-- An algorithm works on a budget b: one key's state, with the limit that the caller sent.
--   b.key, b.now   the Redis key, and the time
--   b.size         the most permits that fit
--   b.n, b.d       a bucket drains n permits in d microseconds; a window is d microseconds long
-- Redis runs all of this text for each round trip, so an algorithm is built only when it is needed. It provides:
--   load(b)                     reads the state, and brings it forward to b.now; sets b.changed if it must be saved
--   used(b)                     the permits in use, rounded up
--   untilFits(b, cost)          the time until a cost of at most b.size fits; 0 if it fits now
--   add(b, cost)                uses permits, whether they fit or not
--   receipt(b, cost)            a string that identifies the charge just added
--   refund(b, permits, receipt) gives back what is still in use of that charge
--   save(b, ttl)                writes the state, to expire in ttl milliseconds

local ceil, floor, fmod, max, min = math.ceil, math.floor, math.fmod, math.max, math.min
local call, encode, decode = redis.call, struct.pack, struct.unpack

local MAX_USED = 1e12 -- debt past this is forgiven

-- Returns the quotient and remainder of a * b / m, exactly, even where a * b is past 2^53.
local function muldiv(a, b, m)
  local product = a * b
  if product < 2 ^ 52 then
    local remainder = product % m
    return (product - remainder) / m, remainder
  end
  local quotient, remainder = 0, 0
  local aRemainder = fmod(a, m)
  local aQuotient = (a - aRemainder) / m
  while b > 0 do
    if fmod(b, 2) == 1 then
      quotient, remainder = quotient + aQuotient, remainder + aRemainder
      if remainder >= m then quotient, remainder = quotient + 1, remainder - m end
    end
    aQuotient, aRemainder = aQuotient * 2, aRemainder * 2
    if aRemainder >= m then aQuotient, aRemainder = aQuotient + 1, aRemainder - m end
    b = floor(b / 2)
  end
  return quotient, remainder
end

local function muldivUp(a, b, m)
  local quotient, remainder = muldiv(a, b, m)
  return remainder > 0 and quotient + 1 or quotient
end
