-- Fetches an entry and its current versions. The caller compares them, which saves Redis the time. It stands without
-- common.lua, whose set-up would be a good part of its cost.
-- keys   the entry, then its version keys
-- args   shape, cache name
-- reply  the entry, or false if there is none; the joined versions, or false if read.lua must look; the time in ms

local try, type = redis.pcall, type
local now = math.floor(redis_micros / 1000)

-- The calls of one round trip mostly need the same versions.
local known_cache, known_versions

local function handle(keys, args)
  local shape, cache = args[1], args[2]
  local entry = try('HGET', keys[1], shape)
  if type(entry) ~= 'string' then
    return { entry and '' } -- a key of another type has no versions either
  end
  bytes_read = bytes_read + #entry
  if cache ~= known_cache then
    known_cache, known_versions = cache, {}
  end
  local joined
  for i = 2, #keys do
    local version = known_versions[keys[i]] or try('HGET', keys[i], cache)
    if type(version) ~= 'string' then
      return { '' }
    end
    known_versions[keys[i]] = version
    joined = joined and joined .. version or version
  end
  return { entry, joined, now }, true
end
