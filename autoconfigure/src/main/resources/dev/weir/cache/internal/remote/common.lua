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

local call, try, type = redis.call, redis.pcall, type
local match, sub = string.match, string.sub

local real_now = math.floor(redis_micros / 1000)

local function integer(number)
  return string.format('%.0f', number)
end

-- HGET or HDEL that removes a key of another type, and then returns false, true.
local function on_field(command, key, name)
  local reply = try(command, key, name)
  if type(reply) ~= 'table' then
    return reply
  end
  if not string.find(reply.err, 'WRONGTYPE', 1, true) then
    return call(command, key, name) -- raises the error as Redis words it
  end
  call('DEL', key)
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
      call('HSET', key, cache, create)
      version = create
    end
    known[key] = version
    joined = joined .. version
  end
  return joined
end

-- Makes a key live at least this long, and returns how long it will. Takes its PTTL, if that is known.
local function keep(key, ms, life)
  life = life or call('PTTL', key)
  if life >= ms then return life end
  call('PEXPIRE', key, ms)
  return ms
end

local version_lives = {}

-- The same for the version keys in keys[2..].
local function keep_versions(keys, ms)
  for i = 2, #keys do
    version_lives[keys[i]] = keep(keys[i], ms, version_lives[keys[i]])
  end
end

-- Returns a function that parses each text once. The calls of one round trip mostly have the same settings.
local function memoised(parse)
  local parsed = {}
  return function(text)
    parsed[text] = parsed[text] or parse(text)
    return parsed[text]
  end
end

-- Returns false, or why Redis refused: an ACL user may lack channel rights, and a serverless Redis takes the channel
-- for a key of another slot.
local function publish(channel, message)
  local reply = redis.pcall('PUBLISH', channel, message)
  return type(reply) == 'table' and reply.err
end
