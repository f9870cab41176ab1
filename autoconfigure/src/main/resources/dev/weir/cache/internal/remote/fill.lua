-- Stores a loaded value, if nothing has invalidated it since its fence was taken.
-- keys   the entry, then its version keys
-- args   cache name
--        the fence's token
--        life_ms  ms for which the string is kept, or -1 for ever
--        the new string, with the shortest head
-- reply  empty if it was stored, or else 0

local STORED, SUPERSEDED = {}, { 0 }

local function handle(keys, args)
  local key, token, life_text, new = keys[1], args[2], args[3], args[4]
  local value, versions = typed('GET', key), shared_versions(keys, args[1])
  if not value or not versions then return SUPERSEDED end
  -- Most heads have no mark, and then the fence can be compared where it stands.
  if find(value, token, 4, true) ~= 4 or find(value, versions, 4 + TOKEN_LENGTH, true) ~= 4 + TOKEN_LENGTH then
    local mark, fence = head_of(value)
    if fence ~= token .. versions then return SUPERSEDED end
    if changed_at(mark) > now - 1000 * MARK_MS then new = head(mark, '', '', '0') .. sub(new, 3) end
  end
  -- putIfAbsent stores this way. Its mark keeps an older invalidation that is repeated from removing it.
  if was_put(args[4], 3) then new = head(new_mark(now, 'put', now), '', '', '0') .. sub(args[4], 3) end
  if life_text == '-1' then call('SET', key, new) else call('SET', key, new, 'PX', life_text) end
  keep_versions(keys, tonumber(life_text))
  return STORED
end
