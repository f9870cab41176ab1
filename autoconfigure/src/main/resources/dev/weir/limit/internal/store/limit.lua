-- Decides one call against its limits, and charges all of them or none.
--
-- keys[i]   the state of limit i
-- args[i]   three bytes: operation, algorithm, flags
--           six doubles: a test's clock or -1, size, n, d, cost, maxWait
--           with CALENDAR, four doubles for fixed-window.lua; with SETTLE, the receipt, and cost is the change
--           RESET, which deletes the key, is its one byte alone
-- reply[i]  five doubles: retry (0 if the cost fits, -1 if it never can), wait, remaining, time until all of the
--           budget is back, time until one more permit is; then the receipt, if one was asked for and a charge made

local TAKE, PEEK, SETTLE, RESET = 1, 2, 3, 4
local SHADOW, RECEIPT, CALENDAR = 1, 2, 4
local TOKEN_BUCKET, LEAKY_BUCKET = 1, 2
local makers, algorithms = { newBucket, newBucket, newSlidingLog, newSlidingWindow, newFixedWindow }, {}

local CALENDAR_BYTES = 32
local NEVER = -1
local LONGEST = 3.2e14 -- about ten years
local TEST_CLOCK_GRACE_MS = 3600000 -- Redis expires keys by its own clock, while a test's may stand still

local redisTime = call('TIME')
redisTime = redisTime[1] * 1000000 + redisTime[2]

local function has(flags, flag)
  return flags % (2 * flag) >= flag
end

local function parse(arg)
  local operation, kind, flags, clock, size, n, d, cost, maxWait, rest = decode('>BBBdddddd', arg)
  algorithms[kind] = algorithms[kind] or makers[kind]()
  local b = {
    arg = arg, operation = operation, kind = kind, algorithm = algorithms[kind],
    shadow = has(flags, SHADOW), wantsReceipt = has(flags, RECEIPT), paced = kind == LEAKY_BUCKET and maxWait > 0,
    now = clock < 0 and redisTime or clock, size = size, n = n, d = d, cost = cost, maxWait = maxWait,
    grace = clock < 0 and 1 or TEST_CLOCK_GRACE_MS, key = false, retry = 0, wait = 0, whole = 0, part = 0,
  }
  if has(flags, CALENDAR) then
    b.calendar, rest = string.sub(arg, rest, rest + CALENDAR_BYTES - 1), rest + CALENDAR_BYTES
  end
  if rest <= #arg then b.receipt = string.sub(arg, rest) end
  return b
end

-- A token bucket lends permits that it will have within maxWait. A leaky bucket holds the call until all before it
-- have left. A window has no turns to give, so its caller waits and asks again.
local function judge(b)
  if b.cost > b.size then return NEVER, 0 end
  local retry, wait = b.algorithm.untilFits(b, b.cost), 0
  if b.maxWait > 0 and b.kind == TOKEN_BUCKET then
    retry, wait = max(retry - b.maxWait, 0), retry
  elseif b.paced then
    wait = b.algorithm.untilFits(b, b.size)
    retry = max(retry, wait - b.maxWait)
  end
  return retry > LONGEST and LONGEST or retry, wait
end

-- Whether several like calls can be charged as one: they all fit now, and none needs a turn or a receipt of its own.
local function fitsTogether(b, times)
  local cost = b.cost * times
  return b.maxWait == 0 and not b.wantsReceipt and cost <= b.size and b.algorithm.untilFits(b, cost) == 0
end

-- Charges, settles or only describes one budget, and returns its reply.
local function close(b, admitted, times)
  local algorithm, size, cost = b.algorithm, b.size, b.cost * times
  local charged, settled = admitted and b.retry == 0, b.operation == SETTLE
  if settled and cost < 0 then
    algorithm.refund(b, -cost, b.receipt)
  elseif settled or charged then
    if b.wait > 0 and b.kind == TOKEN_BUCKET and (b.wantsReceipt or b.began) then
      algorithm.drainUntil(b, b.now + b.wait)
    end
    algorithm.add(b, cost)
  end
  local receipt = charged and b.wantsReceipt and algorithm.receipt(b, cost)
  local used, full = algorithm.used(b), algorithm.untilFits(b, size)
  local remaining = used < size and size - used or 0
  local more = remaining + 1 >= size and full or algorithm.untilFits(b, remaining + 1)
  if full > LONGEST then full, more = LONGEST, min(more, LONGEST) end
  if settled or (charged and cost > 0) or (b.rerated and b.operation == TAKE) then
    algorithm.save(b, ceil(full / 1000) + b.grace)
  end
  local reply = encode('>ddddd', b.retry, b.wait, remaining, full, more)
  return receipt and reply .. receipt or reply
end

-- The budgets of the last call. The next in the round trip mostly has the same limits, and so need not parse them.
local budgets = {}

local function handle(keys, args, times)
  local admitted, together = true, times > 1
  for i = 1, #keys do
    local b, arg = budgets[i], args[i]
    if not b or b.arg ~= arg then
      if string.byte(arg) == RESET then return { call('DEL', keys[i]) } end
      b = parse(arg)
      budgets[i] = b
    end
    b.key = keys[i]
    b.algorithm.load(b)
    if b.operation == TAKE or b.operation == PEEK then b.retry, b.wait = judge(b) end
    if b.operation ~= TAKE or (b.retry ~= 0 and not b.shadow) then admitted = false end
    together = together and admitted and fitsTogether(b, times)
  end
  local reply = { false }
  for i = 1, #keys do
    reply[i] = close(budgets[i], admitted, together and times or 1)
  end
  -- A refusal changes nothing, so it answers every repeat too.
  return reply, together or (not admitted and budgets[1].operation ~= SETTLE)
end
