-- The time of a round trip, in microseconds. The gateway sets redis_micros.

local TEST_CLOCK_GRACE_MS = 3600000 -- Redis expires keys by its own clock, while a test's may stand still

-- After a failover the clock can step back. State that lies up to this far ahead stands still until the clock has
-- caught up. State that lies further ahead moves back with the clock, and keeps what was used.
local CLOCK_SLACK = 1e6

-- Takes a test's clock, or -1 for Redis's. Returns the time, and the milliseconds to add to each key's life.
local function clock(given)
  if given < 0 then return redis_micros, 1 end
  return given, TEST_CLOCK_GRACE_MS
end
