-- Ends a shared script that serves several calls.
-- KEYS      the keys of each call in turn
-- ARGV[1]   two bytes per call: how many keys and how many arguments it has
-- ARGV[2..] the arguments of each call in turn
-- Reply     per call, the length of the table that handle returned and then its elements, or the text of its error.
--           It is flat because Redis 6.2 spends more on each nested table than on a whole call.
do
  local keys, args, counts = KEYS, ARGV, ARGV[1]
  local byte, unpack, pcall, type = string.byte, unpack, pcall, type
  local replies, last, key, arg = {}, 0, 1, 2
  for at = 1, #counts, 2 do
    local key_count, arg_count = byte(counts, at, at + 1)
    local ok, reply = pcall(handle,
      { unpack(keys, key, key + key_count - 1) }, { unpack(args, arg, arg + arg_count - 1) })
    key, arg = key + key_count, arg + arg_count
    if type(reply) ~= 'table' then
      reply = ok and { reply or false } or { err = tostring(reply) }
    end
    last = last + 1
    if reply.err then
      replies[last] = reply.err
    else
      local length = #reply
      replies[last] = length
      for i = 1, length do
        replies[last + i] = reply[i] or false
      end
      last = last + length
    end
  end
  return replies
end
