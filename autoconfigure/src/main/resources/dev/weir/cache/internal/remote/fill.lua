-- Stores a loaded value, if nothing has invalidated it since its fence was taken.
-- keys   the entry, then its version keys
-- args   cache name
--        the fence's token
--        life_ms  ms for which the string is kept, or -1 for ever
--        the new body
-- reply  1 if it was stored, or else 0

local STORED, SUPERSEDED = { 1 }, { 0 }

local function handle(keys, args)
  local key, life_ms = keys[1], tonumber(args[3])
  local mark, fence = head_of(typed('GET', key))
  if fence ~= args[2] .. (versions_of(keys, args[1]) or '?') then
    return SUPERSEDED
  end
  local is_recent = mark ~= '' and changed_at(mark) > now - 1000 * MARK_MS
  set(key, (is_recent and head(mark, '', '', '0') or '2\n') .. args[4], life_ms)
  keep_versions(keys, life_ms)
  return STORED
end
