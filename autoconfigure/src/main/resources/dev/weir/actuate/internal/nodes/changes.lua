-- Adds to the recent changes of all nodes, or reads them.
--
-- keys    <prefix>:{nodes}:changes:<list>, each a sorted set of changes scored by their time
-- args    none to read. To add, four for each change: its list's place in keys, the most that this holds, its time, its text
-- reply   for a read, the text of every change
--
-- The list 'endpoint' holds 100 changes. Code's lists, one for each action, hold 20. A list expires 30 days after its last
-- change. NodeChange.java has the text.
local LIFE_MS = 30 * 24 * 3600 * 1000
local call = redis.call

local function handle(keys, args)
  local reply = {}
  for i = 1, #args, 4 do
    local list = keys[tonumber(args[i])]
    call('ZREM', list, '') -- A full Redis refuses no write of a script that began with a delete.
    call('ZADD', list, args[i + 2], args[i + 3])
    for _, old in ipairs(call('ZRANGE', list, 0, -args[i + 1] - 1)) do call('ZREM', list, old) end
    call('PEXPIRE', list, LIFE_MS)
  end
  for _, list in ipairs(#args == 0 and keys or {}) do
    for _, change in ipairs(call('ZRANGE', list, 0, -1)) do reply[#reply + 1] = change end
  end
  return reply
end
