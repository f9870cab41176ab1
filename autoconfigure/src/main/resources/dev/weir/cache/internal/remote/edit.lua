-- Records a read for max-idle, or frees an entry that a clear has invalidated. It leaves a body alone that has changed.
-- keys   the entry, then its version keys
-- args   seen     how the body begins
--        only to record a read:
--        offset   where in the body the new bytes go
--        bytes
--        life_ms  ms for which the string is then kept
-- reply  empty

local function handle(keys, args)
  local key, offset, bytes, life_ms = keys[1], tonumber(args[2]), args[3], tonumber(args[4])
  local value = typed('GET', key)
  local _, fence, _, _, at = head_of(value)
  if value and sub(value, at, at + SEEN_LENGTH - 1) == args[1] then
    if offset then
      force_set(key, sub(value, 1, at + offset - 1) .. bytes .. sub(value, at + offset + #bytes), life_of(key, true, life_ms))
      keep_versions(keys, life_ms)
    elseif fence == '' then
      call('DEL', key)
    end
  end
  return {}
end
