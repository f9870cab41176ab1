-- Decides one call against its limits, and charges all of them or none.
--
-- keys[i]   the state of limit i
-- args[i]   three bytes: operation, algorithm, flags
--           six doubles: a test's clock or -1, size, n, d, cost, maxWait
--           with CALENDAR, four doubles for fixed-window.lua; with SETTLE, the receipt, and cost is the change
-- reply[i]  five doubles: retry (0 if the cost fits, -1 if it never can), wait, remaining, time until all of the
--           budget is back, time until one more permit is; then the receipt, if one was asked for and a charge made

local TAKE, SETTLE, RESET = 1, 3, 4 -- 2 looks and changes nothing
local SHADOW, RECEIPT, CALENDAR = 1, 2, 4
local TOKEN_BUCKET, LEAKY_BUCKET = 1, 2
local algorithms = { bucket, bucket, slidingLog, slidingWindow, fixedWindow }

local NEVER = -1
local LONGEST = 3.2e14 -- about ten years
local TEST_CLOCK_GRACE_MS = 3600000 -- Redis expires keys by its own clock, while a test's may stand still

local redisTime = redis.call('TIME')
redisTime = redisTime[1] * 1000000 + redisTime[2]

local function open(key, arg)
  local _, kind, flags, clock, size, n, d, cost, maxWait, rest = decode('>BBBdddddd', arg)
  local b = {
    key = key, now = clock < 0 and redisTime or clock, grace = clock < 0 and 1 or TEST_CLOCK_GRACE_MS,
    kind = kind, flags = flags, size = size, n = n, d = d, cost = cost, maxWait = maxWait, retry = 0, wait = 0,
  }
  if flags >= CALENDAR then b.calendar, rest = string.sub(arg, rest, rest + 31), rest + 32 end
  if rest <= #arg then b.receipt = string.sub(arg, rest) end
  algorithms[kind].load(b)
  return b
end

-- A token bucket lends permits that it will have within maxWait. A funnel holds the call until all before it have
-- left. A window has no turns to give, so its caller waits and asks again.
local function judge(b, algorithm)
  if b.cost > b.size then
    b.retry = NEVER
    return
  end
  local retry = algorithm.untilFits(b, b.cost)
  if b.maxWait > 0 and b.kind == TOKEN_BUCKET then
    b.wait, retry = retry, max(retry - b.maxWait, 0)
  elseif b.maxWait > 0 and b.kind == LEAKY_BUCKET then
    b.wait = algorithm.untilFits(b, b.size)
    retry = max(retry, b.wait - b.maxWait)
  end
  b.retry = min(retry, LONGEST)
end

local function close(b, algorithm, changed, receipt)
  local remaining = max(b.size - algorithm.used(b), 0)
  local full = min(algorithm.untilFits(b, b.size), LONGEST)
  local more = remaining + 1 >= b.size and full or min(algorithm.untilFits(b, remaining + 1), LONGEST)
  if changed then algorithm.save(b, ceil(full / 1000) + b.grace) end
  local reply = encode('>ddddd', b.retry, b.wait, remaining, full, more)
  return receipt and reply .. receipt or reply
end

local function handle(keys, args)
  local operation, reply = string.byte(args[1]), {}
  if operation == RESET then return { redis.call('DEL', keys[1]) } end
  local admitted = operation == TAKE
  for i = 1, #keys do
    local b = open(keys[i], args[i])
    if operation ~= SETTLE then judge(b, algorithms[b.kind]) end
    if b.retry ~= 0 and bit.band(b.flags, SHADOW) == 0 then admitted = false end
    reply[i] = b
  end
  for i = 1, #keys do
    local b = reply[i]
    local algorithm, charged, receipt = algorithms[b.kind], admitted and b.retry == 0, nil
    if operation == SETTLE and b.cost < 0 then
      algorithm.refund(b, -b.cost, b.receipt)
    elseif operation == SETTLE or charged then
      algorithm.add(b, b.cost)
    end
    if charged and bit.band(b.flags, RECEIPT) ~= 0 then receipt = algorithm.receipt(b, b.cost) end
    reply[i] = close(b, algorithm, operation == SETTLE or (charged and b.cost > 0), receipt)
  end
  return reply
end
