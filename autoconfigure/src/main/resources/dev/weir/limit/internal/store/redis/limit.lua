-- Decides one call against its limits, and charges all of them or none.
--
-- keys[i]   the state of budget i. After those of all budgets comes the key of a block for each budget with BAN
-- args[i]   three bytes: operation, algorithm, flags. With IF_IN_USE, a budget that is not in use is not charged
--           six doubles: a test's clock or -1, size, n, d, cost, maxWait
--           with CALENDAR, four doubles for fixed-window.lua
--           with BAN, four doubles: the refusals allowed (-1 to count none), their period, the ban's duration, and how
--           long the caller will go on asking
--           last, a concurrency bound's member or, with SETTLE, the receipt. With SETTLE, cost is the change
--           RESET, which deletes the key, is its one byte alone
-- reply[i]  five doubles: retry (0 if the cost fits, -1 if it never can), wait, remaining, time until all of the
--           budget is back, time until one more permit is
--           with BAN, two doubles: time until the key's block ends, and 1 if this call began it or else 0
--           then the receipt, if one was asked for and a charge made

local TAKE, PEEK, SETTLE, RESET = 1, 2, 3, 4
local SHADOW, RECEIPT, CALENDAR, BAN, IF_IN_USE = 1, 2, 4, 8, 16
local TOKEN_BUCKET, LEAKY_BUCKET = 1, 2
local makers = {
  newBucket, newBucket, newSlidingLog, newSlidingWindow, newFixedWindow, newConcurrent, newUnlimited, newSlicedLog,
}
local algorithms = {}

local CALENDAR_BYTES = 32
local NEVER = -1
local LONGEST = 3.2e14 -- about ten years

local function has(flags, flag)
  return flags % (2 * flag) >= flag
end

local function parse(arg)
  local operation, kind, flags, time, size, n, d, cost, maxWait, rest = decode('>BBBdddddd', arg)
  algorithms[kind] = algorithms[kind] or makers[kind]()
  local now, grace = clock(time)
  local b = {
    arg = arg, operation = operation, kind = kind, algorithm = algorithms[kind],
    shadow = has(flags, SHADOW), wantsReceipt = has(flags, RECEIPT), paced = kind == LEAKY_BUCKET and maxWait > 0,
    now = now, size = size, n = n, d = d, cost = cost, maxWait = maxWait,
    grace = grace, key = false, retry = 0, wait = 0, whole = 0, part = 0,
    settles = operation == SETTLE, ifInUse = flags >= IF_IN_USE, changed = false,
  }
  if has(flags, CALENDAR) then
    b.calendar, rest = string.sub(arg, rest, rest + CALENDAR_BYTES - 1), rest + CALENDAR_BYTES
  end
  if has(flags, BAN) then
    local ban = {}
    ban.allowed, ban.period, ban.duration, ban.patience, rest = decode('>dddd', arg, rest)
    b.ban = ban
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

-- Looks up the blocks of a call's judged budgets, and counts its refusal towards a ban. A limit's budgets can share a
-- block, and count one refusal between them. Returns whether a block refuses the call, and whether one was counted.
local function applyBans(budgets, count, keys)
  local bans, states, at, refused, counted = newBans(), {}, count, false, false
  for i = 1, count do
    local b = budgets[i]
    if b.ban then
      at = at + 1
      local state = states[keys[at]] or bans.load(keys[at], b.now, b.grace)
      states[keys[at]], b.block = state, state
      local givesUp = b.retry == NEVER or b.retry > b.ban.patience
      if givesUp and b.ban.allowed >= 0 and state.ends <= b.now and not state.counted then
        bans.countRefusal(state, b.now, b.ban, b.grace)
        state.counted, counted = true, true
      end
      refused = refused or (state.ends > b.now and not b.shadow)
    end
  end
  return refused, counted
end

-- Whether several like calls can be charged as one: they all fit now, and none needs a turn of its own. They then share
-- a receipt, which is for one call's cost.
local function fitsTogether(b, times)
  local cost = b.cost * times
  return b.maxWait == 0 and cost <= b.size and b.algorithm.untilFits(b, cost) == 0
end

-- Charges, settles or only describes one budget, and returns its reply.
local function close(b, admitted, times)
  local algorithm, size, cost = b.algorithm, b.size, b.cost * times
  local blockedFor = b.ban and max(b.block.ends - b.now, 0) or 0
  local charged, settled = admitted and b.retry == 0 and blockedFor == 0, b.settles
  if b.ifInUse and algorithm.used(b) == 0 then charged, settled = false, false end
  if settled and cost < 0 then
    algorithm.refund(b, -cost, b.receipt)
  elseif settled or charged then
    if b.wait > 0 and b.kind == TOKEN_BUCKET and (b.wantsReceipt or b.began) then
      algorithm.drainUntil(b, b.now + b.wait)
    end
    algorithm.add(b, cost)
  end
  local receipt = charged and b.wantsReceipt and algorithm.receipt(b, b.cost)
  local used, full = algorithm.used(b), algorithm.untilFits(b, size)
  local remaining = used < size and size - used or 0
  local more = remaining + 1 >= size and full or algorithm.untilFits(b, remaining + 1)
  if full > LONGEST then full, more = LONGEST, min(more, LONGEST) end
  if settled or (charged and cost > 0) or (b.changed and b.operation == TAKE) then
    algorithm.save(b, ceil(full / 1000) + b.grace)
  end
  local reply = encode('>ddddd', b.retry, b.wait, remaining, full, more)
  if b.ban then reply = reply .. encode('>dd', blockedFor, b.block.counted and blockedFor > 0 and 1 or 0) end
  return receipt and reply .. receipt or reply
end

-- The budgets of the last call. The next in the round trip mostly has the same limits, and so need not parse them.
local budgets = {}

local function handle(keys, args, times)
  local count, admitted, together, changed = #args, true, times > 1, false
  for i = 1, count do
    local b, arg = budgets[i], args[i]
    if not b or b.arg ~= arg then
      if string.byte(arg) == RESET then return { call('DEL', keys[i]) } end
      b = parse(arg)
      budgets[i] = b
    end
    b.key, b.changed = keys[i], false
    b.algorithm.load(b)
    if b.operation == TAKE or b.operation == PEEK then b.retry, b.wait = judge(b) end
    if b.operation ~= TAKE or (b.retry ~= 0 and not b.shadow) then admitted = false end
    together = together and admitted and fitsTogether(b, times)
  end
  if #keys > count then
    local blocked
    blocked, changed = applyBans(budgets, count, keys)
    if blocked then admitted, together = false, false end
  end
  local reply = { false }
  for i = 1, count do
    reply[i] = close(budgets[i], admitted, together and times or 1)
  end
  -- A refusal that changed nothing answers every repeat too.
  return reply, together or (not admitted and not changed and not budgets[1].settles)
end
