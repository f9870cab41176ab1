-- Begins the cache scripts. The package-info.java of dev.weir.cache.internal explains the protocol.
--
-- An entry's key holds a string: a head, which these scripts keep, and a body, which EntryRecord.java reads and writes.
-- The head is "2\n", or "2 <mark> <fence> <lease> <lapses ms>\n", where the first three may be empty:
--   mark   "<micros>" of the last invalidation or put, or "<micros>:<writer>:<the micros that this writer compares with>"
--   fence  "<token><versions>", while a load may fill
--   lease  "<shape><token>", while one node is loading
-- A mark has the longer form after a put, or after an invalidation that one follows. A key with only a mark lives 10 s.
-- A version key is a hash, which outlives the entries that depend on it. A clear deletes one version, and a tag or a
-- clear of all caches deletes the whole key. Its fields:
--   <cache>   the cache's version, which is a token
--   !<cache>  the mark of that cache's last clear; "!" alone is that of all caches
--   #epoch    "<token><the start of the server's run_id>", only in the key of whole caches
-- Tokens and shapes are 16 hex digits. <versions> is the epoch's token, and then the version in each version key.

local TOKEN_LENGTH, SEEN_LENGTH = 16, 32
local MARK_MS, LEASE_MS, HOLD_MICROS = 10000, 3000, 2000000
local FIRST_EPOCH = '0000000000000000'

local call, try, type, tonumber = redis.call, redis.pcall, type, tonumber
local match, find, sub, format = string.match, string.find, string.sub, string.format

local now = redis_micros
local now_ms = math.floor(now / 1000)

-- Runs a command. If the key is of another type, it returns nil.
local function typed(...)
  local reply = try(...)
  if type(reply) ~= 'table' or not reply.err then return reply end
  if find(reply.err, 'WRONGTYPE', 1, true) then return nil end
  return call(...) -- raises the error as Redis words it
end

-- Returns an entry's string, or false. Format 1 is a hash with a field for each shape. That comes back as a string too.
local function get(key, shape)
  local value = try('GET', key)
  if type(value) == 'table' then
    typed('GET', key) -- raises any error but that of the type
    local fields = typed('HMGET', key, shape, shape .. ':lease')
    if not fields then return '?' end
    local token, lapses = match(fields[2] or '', '^(%x+) (%d+)$')
    value = (token and '2   ' .. shape .. token .. ' ' .. lapses or '2') .. '\n' .. (fields[1] and '0' .. shape .. fields[1] or '')
  end
  if value then bytes_read = bytes_read + #value end
  return value
end

-- Returns the mark, the fence, the lease, when that lapses, and where the body begins. Garbage is all body.
local function head_of(value)
  if not value then return '', '', '', 0, 1 end
  if sub(value, 1, 2) == '2\n' then return '', '', '', 0, 3 end
  local mark, fence, lease, lapses, at = match(value, '^2 (%S*) (%S*) (%S*) (%d+)\n()')
  if not mark then return '', '', '', 0, 1 end
  return mark, fence, lease, tonumber(lapses), at
end

local function head(mark, fence, lease, lapses)
  return '2 ' .. mark .. ' ' .. fence .. ' ' .. lease .. ' ' .. lapses .. '\n'
end

-- The first byte of a body is odd if a put stored it.
local function was_put(value, at)
  return value and at > 1 and (string.byte(value, at) or 0) % 2 == 1
end

-- Stores a string. With a negative life it never expires.
local function set(key, value, ms)
  if ms < 0 then call('SET', key, value) else call('SET', key, value, 'PX', ms) end
end

-- The same, even on a full Redis, which refuses no write of a script that has deleted something.
local function force_set(key, value, ms)
  if not pcall(set, key, value, ms) then
    call('DEL', key)
    pcall(set, key, value, ms)
  end
end

-- Returns the life for a string that gets a new head: what it has left, but at least this long.
local function life_of(key, has_body, least_ms)
  local life = call('PTTL', key)
  return (life > least_ms or (life == -1 and has_body)) and life or least_ms
end

-- Returns the time of the last change that is not the writer's own, and that of the last change of all.
local function changed_at(mark, writer)
  local time, by, previous = match(mark or '', '^(%d+):?(%w*):?(%d*)$')
  time = tonumber(time)
  -- No mark is further ahead than a hold, unless the clock has stepped back.
  if not time or time > now + 2 * HOLD_MICROS then return 0, 0 end
  local own = by ~= '' and (by == writer or (writer == 'put' and by == 'fill'))
  return own and tonumber(previous) or time, time
end

local function new_mark(time, writer, previous)
  return writer == '' and format('%.0f', time) or format('%.0f:%s:%.0f', time, writer, previous)
end

local version_lives = {}

-- Makes the version keys in keys[2..] outlive an entry. They get more than that, so that few calls have to extend them.
local function keep_versions(keys, ms)
  if ms < 0 then ms = 3e12 end
  for i = 2, #keys do
    local life = version_lives[keys[i]] or call('PTTL', keys[i])
    if life < ms + 1000 then
      life = math.floor(1.1 * ms) + 2000
      call('PEXPIRE', keys[i], life)
    end
    version_lives[keys[i]] = life
  end
end

-- The calls of one round trip mostly need the same version keys.
local known_fields = {}

-- Returns <versions> for keys[2..], and then what changed_at does for the latest of their marks. A missing version
-- becomes the token. Without one, <versions> is then false.
local function versions_of(keys, cache, writer, token, server)
  local known = known_fields[cache]
  if not known then
    known = {}
    known_fields[cache] = known
  end
  local joined, changed, latest = '', 0, 0
  for i = 2, #keys do
    local key = keys[i]
    local fields = known[key]
    if not fields then
      fields = typed('HMGET', key, cache, '#epoch', '!', '!' .. cache)
      if not fields then
        call('DEL', key)
        fields = {}
      end
      fields[1] = fields[1] and #fields[1] == TOKEN_LENGTH and match(fields[1], '^%x+$')
      fields[2] = fields[2] and #fields[2] >= TOKEN_LENGTH and match(sub(fields[2], 1, TOKEN_LENGTH), '^%x+$')
      known[key] = fields
    end
    if token and not fields[1] then
      call('HSET', key, cache, token)
      fields[1] = token
    end
    if i == 2 then
      if token and not fields[2] then
        call('HSET', key, '#epoch', FIRST_EPOCH .. server)
        fields[2] = FIRST_EPOCH
      end
      joined = fields[2] or FIRST_EPOCH
    end
    joined = joined and fields[1] and joined .. fields[1]
    for at = 3, 4 do
      if fields[at] then
        local by_others, by_any = changed_at(fields[at], writer)
        changed, latest = math.max(changed, by_others), math.max(latest, by_any)
      end
    end
  end
  return joined or false, changed, latest
end

-- The same for the calls that have one version key, as most have, and no writer. Their round trip looks it up once.
local last_key, last_cache, last_versions, last_changed, last_latest

local function shared_versions(keys, cache, token, server)
  if keys[3] then return versions_of(keys, cache, '', token, server) end
  if not last_versions or keys[2] ~= last_key or cache ~= last_cache then
    last_versions, last_changed, last_latest = versions_of(keys, cache, '', token, server)
    last_key, last_cache = keys[2], cache
  end
  return last_versions, last_changed, last_latest
end

-- Takes a channel on each line. Returns false, or why Redis refused: an ACL user may lack channel rights, and a
-- serverless Redis takes the channel for a key of another slot.
local function publish(channels, message)
  local refusal = false
  for channel in string.gmatch(channels, '[^\n]+') do
    local reply = redis.pcall('PUBLISH', channel, message)
    refusal = refusal or (type(reply) == 'table' and reply.err)
  end
  return refusal
end
