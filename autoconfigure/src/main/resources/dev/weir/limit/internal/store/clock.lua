-- The time of a round trip, in microseconds. The gateway sets redis_micros.

local TEST_CLOCK_GRACE_MS = 3600000 -- Redis expires keys by its own clock, while a test's may stand still

-- Takes a test's clock, or -1 for Redis's. Returns the time, and the milliseconds to add to each key's life.
local function clock(given)
  if given < 0 then return redis_micros, 1 end
  return given, TEST_CLOCK_GRACE_MS
end
