-- Keeps the list of an application's nodes, and the summaries of what an operator is looking at.
--
-- keys[1]    <prefix>:{nodes}:seen, a hash of "<ms when last seen> <name>" by node id
-- keys[2]    <prefix>:{nodes}:watched, a line of "<subject> <ms since> <ms until>" for each watched subject
-- keys[3..]  <prefix>:{nodes}:summary:<subject>, a hash of "<ms when written> <summary>" by node id
-- args       the operation and the node's id; for 'answer', its name and a summary for each of keys[3..];
--            for 'read', the subject, and 1 to take whatever there is
-- reply      for 'read', the ms after which to ask again, while a node is yet to answer. Otherwise 0, and for each other node
--            its name, the ms since it was last seen, and its summary or false
--
-- 'seen' holds 500 nodes, each for 3 minutes after it was last seen. 'watched' holds 32 subjects, each for 10 s. A summary
-- expires after 10 s, and is shown only while it is under 3.5 s old. Summary.java has its bytes.
local MOST_NODES, MOST_WATCHED = 500, 32
local NODE_MS, WATCH_MS, FRESH_MS, WAIT_MS, RELIST_MS, PAUSE_MS = 180000, 10000, 3500, 2500, 1500, 150
local call, match, format = redis.call, string.match, string.format
local now = math.floor(redis_micros / 1000)

local function stamped(text)
  return format('%.0f ', now) .. text
end

-- Returns the age and the text of what stamped gave. A time far ahead is from before the clock stepped back.
local function unstamped(value)
  local time, at = match(value or '', '^(%d+) ()')
  return time and math.abs(now - time) or math.huge, time and string.sub(value, at)
end

-- Returns the nodes by id, and forgets those that have been silent for long.
local function live_nodes(key)
  local ids, nodes = call('HKEYS', key), {}
  for i, value in ipairs(#ids > 0 and call('HMGET', key, unpack(ids)) or {}) do
    local silence, name = unstamped(value)
    if silence < NODE_MS then nodes[ids[i]] = { name = name, silence = silence } else call('HDEL', key, ids[i]) end
  end
  return nodes
end

local function answer(keys, args)
  local id = args[2]
  if call('HSET', keys[1], id, stamped(args[3])) == 1 and call('HLEN', keys[1]) > MOST_NODES then
    live_nodes(keys[1])
    if call('HLEN', keys[1]) > MOST_NODES then return { call('HDEL', keys[1], id) } end
  end
  call('PEXPIRE', keys[1], NODE_MS)
  for i = 3, #keys do
    call('HSET', keys[i], id, stamped(args[i + 1]))
    call('PEXPIRE', keys[i], WATCH_MS)
  end
  return {}
end

-- Renews a subject's watch, and returns the ms for which it has been watched. The latest stands first.
local function watch(key, subject)
  local lines, since = {}, now
  for other, began, ends in string.gmatch(call('GET', key) or '', '(%S+) (%d+) (%d+)\n') do
    local live = tonumber(ends) > now and tonumber(ends) <= now + WATCH_MS
    if live and other == subject then
      since = tonumber(began)
    elseif live and #lines < MOST_WATCHED - 1 then
      lines[#lines + 1] = other .. ' ' .. began .. ' ' .. ends .. '\n'
    end
  end
  call('SET', key, format('%s %.0f %.0f\n', subject, since, now + WATCH_MS) .. table.concat(lines), 'PX', WATCH_MS)
  return now - since
end

local function read(keys, args)
  local nodes = live_nodes(keys[1])
  local watched, may_wait = watch(keys[2], args[3]), args[4] ~= '1'
  -- Where this node is missing, Redis has lost the list. The others are back on it once they have seen the watch.
  if may_wait and not nodes[args[2]] and watched < RELIST_MS then return { RELIST_MS - watched } end
  nodes[args[2]] = nil
  for _, id in ipairs(call('HKEYS', keys[3])) do
    if not nodes[id] and id ~= args[2] then call('HDEL', keys[3], id) end
  end
  local reply = { 0 }
  for id, node in pairs(nodes) do
    local age, summary = unstamped(call('HGET', keys[3], id))
    if may_wait and age > FRESH_MS and math.min(watched, node.silence) < WAIT_MS then return { PAUSE_MS } end
    bytes_read = bytes_read + #(summary or '')
    local at = #reply
    reply[at + 1], reply[at + 2], reply[at + 3] = node.name, node.silence, age <= FRESH_MS and summary
  end
  return reply
end

local function handle(keys, args)
  -- A full Redis refuses no write of a script that began with a delete, and that is when an operator looks.
  call('HDEL', keys[1], args[1] == 'leave' and args[2] or '')
  return args[1] == 'answer' and answer(keys, args) or args[1] == 'read' and read(keys, args) or {}
end
