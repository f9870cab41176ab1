-- Ends a shared script that serves several calls.
-- KEYS      the keys of each call in turn
-- ARGV[1]   two bytes per call: how many keys and how many arguments it has
-- ARGV[2..] the arguments of each call in turn
-- Reply     per call, the table that handle returned, or the text of its error
do
  local keys, args, counts = KEYS, ARGV, ARGV[1]
  local byte, unpack, pcall = string.byte, unpack, pcall
  local replies, key, arg = {}, 1, 2
  for call = 1, #counts / 2 do
    local key_count, arg_count = byte(counts, 2 * call - 1, 2 * call)
    local ok, reply = pcall(handle,
      { unpack(keys, key, key + key_count - 1) }, { unpack(args, arg, arg + arg_count - 1) })
    if type(reply) ~= 'table' then
      reply = ok and { reply or false } or tostring(reply)
    elseif reply.err then
      reply = reply.err
    end
    replies[call] = reply
    key, arg = key + key_count, arg + arg_count
  end
  return replies
end
