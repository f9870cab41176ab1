-- Begins the cache scripts. The package-info.java of dev.weir.cache.internal explains the protocol.
--
-- An entry key is a hash. Each shape of value has up to three fields in it:
--   <shape>        "1 <written ms> <expires ms> <versions> <tags>\n<JSON>"
--   <shape>:fence  "<token><versions>", while a load may fill
--   <shape>:lease  "<token> <lapses ms>", while one node is loading
-- A version key is a hash from cache name to a random version. Tokens and versions are 16 hex digits, and <versions>
-- is those of the version keys, joined in the order of the keys.

local FORMAT = '1'
local TOKEN_LENGTH = 16

local time = redis.call('TIME')
local real_now = time[1] * 1000 + math.floor(time[2] / 1000)

local function integer(number)
  return string.format('%.0f', number)
end

-- HGET or HDEL that removes a key of another type, and then returns false, true.
local function on_field(command, key, name)
  local reply = redis.pcall(command, key, name)
  if type(reply) ~= 'table' then
    return reply
  end
  if not string.find(reply.err, 'WRONGTYPE', 1, true) then
    return redis.call(command, key, name) -- raises the error as Redis words it
  end
  redis.call('DEL', key)
  return false, true
end

-- The calls of one round trip mostly need the same versions.
local known_versions = {}

-- Returns the versions in keys[2..]. A missing one becomes `create`; without that, the result is nil.
local function versions_of(keys, cache, create)
  local known = known_versions[cache]
  if not known then
    known = {}
    known_versions[cache] = known
  end
  local joined = ''
  for i = 2, #keys do
    local key = keys[i]
    local version = known[key] or on_field('HGET', key, cache)
    if not version or #version ~= TOKEN_LENGTH or not (known[key] or string.find(version, '^%x+$')) then
      if not create then
        return nil
      end
      redis.call('HSET', key, cache, create)
      version = create
    end
    known[key] = version
    joined = joined .. version
  end
  return joined
end

-- Makes keys[first..] live at least this long.
local function keep(keys, first, ms)
  for i = first, #keys do
    if redis.call('PTTL', keys[i]) < ms then
      redis.call('PEXPIRE', keys[i], ms)
    end
  end
end

-- Returns false, or why Redis refused: an ACL user may lack channel rights, and a serverless Redis takes the channel
-- for a key of another slot.
local function publish(channel, message)
  local reply = redis.pcall('PUBLISH', channel, message)
  return type(reply) == 'table' and reply.err
end
