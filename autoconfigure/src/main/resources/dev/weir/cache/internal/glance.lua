-- Fetches what a plain hit needs, and judges nothing: Glance does that, as Lua's time is the server's. It stands
-- without common.lua, whose set-up would be a good part of its cost.
-- keys   the entry, then its version keys
-- args   shape, cache name
-- reply  false if there is no entry; else the entry, the joined versions and the time in ms;
--        or 0 if anything is amiss, for read.lua to deal with

local try, type = redis.pcall, type
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local known_cache, known_versions

local function handle(keys, args)
  local entry, cache = try('HGET', keys[1], args[1]), args[2]
  if type(entry) ~= 'string' then
    return { entry and 0 }
  end
  if cache ~= known_cache then
    known_cache, known_versions = cache, {}
  end
  local joined
  for i = 2, #keys do
    local version = known_versions[keys[i]] or try('HGET', keys[i], cache)
    if type(version) ~= 'string' then
      return { 0 }
    end
    known_versions[keys[i]] = version
    joined = joined and joined .. version or version
  end
  return { entry, joined, now }, true
end
