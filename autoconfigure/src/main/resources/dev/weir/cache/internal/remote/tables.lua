-- Gives the versions of some database tables, and when they last changed.
-- keys   the version key of whole caches, for its epoch; that of the tables
-- args   token    it becomes any missing version; empty to create none
--        server id
--        life_ms  with a token, ms for which the versions are kept, or -1 for ever
--        the tables
-- reply  as read.lua gives for its action marks

-- The key of the epoch has a version of its own, so that its loss shows.
local OWN_VERSION = '~tables'

local function handle(keys, args)
  local token, server = args[1] ~= '' and args[1], args[2]
  local joined, changed, latest = versions_of({ false, keys[1] }, OWN_VERSION, '', token, server)
  for i = 4, #args do
    local version, by_others, by_any = versions_of({ false, keys[2] }, args[i], '', token, server)
    joined = joined and version and joined .. sub(version, TOKEN_LENGTH + 1)
    changed, latest = math.max(changed, by_others), math.max(latest, by_any)
  end
  if token then keep_versions({ false, keys[1], keys[2] }, tonumber(args[3])) end
  return { 0, joined, now, false, false, changed, latest }
end
