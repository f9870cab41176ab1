-- Reads or changes an application's overrides.
--
-- keys[1]   a hash. Each field's value is "<expires> <text>", except that of :version, which each change replaces.
--           'put' adds " life=<microseconds>" to the text. OverrideFormat describes the fields and their texts.
--           A field that starts with a colon is no override, and does not count towards the most.
-- args      the operation ('read', 'put', 'extend', 'remove' or 'clear'), a test's clock or -1, and the most overrides;
--           for a change, the new version and the field; for 'put' and 'extend', its text and its life in microseconds.
--           'extend' never brings a field's expiry forward.
-- reply     0 if there are too many overrides already; or 1, the version, and for each live field its name, text and
--           time left

local call, VERSION = redis.call, ':version'

local function isOverride(field)
  return string.sub(field, 1, 1) ~= ':'
end

local function store(key, field, entry)
  call('HSET', key, field, string.format('%.0f ', entry.expires) .. entry.text)
end

-- Returns the live fields by name, how many of them are overrides, and the names of the expired ones. An override that
-- has more than its life left was stored before the clock stepped back. It then runs from now.
local function load(key, now)
  local live, overrides, expired = {}, 0, {}
  for _, field in ipairs(call('HKEYS', key)) do
    local expires, text = string.match(call('HGET', key, field), '^(%d+) (.*)$')
    if expires and tonumber(expires) > now then
      local entry, life = { expires = tonumber(expires), text = text }, string.match(text, ' life=(%d+)$')
      if life and entry.expires > now + life + CLOCK_SLACK then
        entry.expires = now + life
        store(key, field, entry)
      end
      live[field] = entry
      if isOverride(field) then overrides = overrides + 1 end
    elseif expires then
      expired[#expired + 1] = field
    end
  end
  return live, overrides, expired
end

local function handle(keys, args)
  local key, operation, most, version, field = keys[1], args[1], tonumber(args[3]), args[4], args[5]
  local now, grace = clock(tonumber(args[2]))
  if operation == 'clear' then call('DEL', key) end
  local live, overrides, expired = load(key, now)
  if operation ~= 'read' and operation ~= 'clear' then
    local before = live[field]
    if operation == 'put' and not before and overrides >= most then return { 0 } end
    for _, gone in ipairs(expired) do call('HDEL', key, gone) end
    if operation == 'remove' then
      live[field] = nil
      call('HDEL', key, field)
    else
      local expires = math.max(now + args[7], operation == 'extend' and before and before.expires or 0)
      live[field] = { expires = expires, text = operation == 'put' and args[6] .. ' life=' .. args[7] or '' }
      store(key, field, live[field])
    end
    local last = now
    for _, entry in pairs(live) do last = math.max(last, entry.expires) end
    if last > now then
      call('HSET', key, VERSION, version)
      call('PEXPIRE', key, math.ceil((last - now) / 1000) + grace)
    else
      call('DEL', key)
    end
  end
  local reply = { 1, call('HGET', key, VERSION) }
  for name, entry in pairs(live) do
    local at = #reply
    reply[at + 1], reply[at + 2], reply[at + 3] = name, entry.text, entry.expires - now
  end
  return reply
end
