-- Replaces an entry, unless another change has overtaken the put. Either way it stops the loads in progress, leaves a
-- mark and tells the other nodes.
-- keys   the entry, then its version keys
-- args   writer
--        began      micros at which the value was known to be current
--        overtaken  true if the node knows of a later change that the entry's mark may not show
--        life_ms    ms for which the string is kept, or -1 for ever
--        the new body
--        channels, message
-- reply  1 if it was stored, or else 0; the time in micros; why the message could not be published, or false

local function handle(keys, args)
  local key, writer, began, life_ms = keys[1], args[1], tonumber(args[2]), tonumber(args[4])
  local value = typed('GET', key)
  local mark, _, _, _, at = head_of(value)
  local previous = changed_at(mark, writer)
  local stores = previous <= began and args[3] ~= 'true'
  -- A fill that came in between may have read its value before this write.
  local yields_to_put = previous > began and was_put(value, at)
    and (writer == 'fill' or (writer == 'put' and not find(mark, ':fill:', 1, true)))
  if stores then
    set(key, head(new_mark(now, writer, writer == 'put' and began or previous), '', '', '0') .. args[5], life_ms)
    keep_versions(keys, life_ms)
  elseif yields_to_put then
    -- Puts by hand may keep the only copy of their data, so the one that came in between stays.
    force_set(key, head(mark, '', '', '0') .. sub(value, at), life_of(key, true, 1))
  else
    force_set(key, head(new_mark(now, writer, previous), '', '', '0'), MARK_MS)
  end
  return { stores and 1 or 0, now, publish(args[6], args[7]) }
end
