-- Ends a shared script that serves several calls.
-- KEYS      the keys of each call in turn
-- ARGV[1]   three bytes per call: how many keys and arguments it has, and how many times in a row it was made
-- ARGV[2..] the arguments of each call in turn
-- Reply     how many calls at the end were left unrun, because enough had been read. Then, per answer, 256 times the
--           length of its table plus the number of calls that it serves, and the table's elements; or the text of one
--           call's error. It is flat because Redis 6.2 spends more on each nested table than on a whole call.
--
-- handle gets the number of repeats that are left as a third argument. If its table answers them all, it also returns
-- true, and those callers share the table. Otherwise it is called again.
do
  local keys, args, counts = KEYS, ARGV, ARGV[1]
  local byte, unpack, pcall, type = string.byte, unpack, pcall, type
  local MOST_BYTES_READ = 1048576
  local replies, last, key, arg = { 0 }, 1, 1, 2
  for at = 1, #counts, 3 do
    local key_count, arg_count, times = byte(counts, at, at + 2)
    local call_keys, call_args = { unpack(keys, key, key + key_count - 1) }, { unpack(args, arg, arg + arg_count - 1) }
    key, arg = key + key_count, arg + arg_count
    while times > 0 and bytes_read < MOST_BYTES_READ do
      local ok, reply, answers_all = pcall(handle, call_keys, call_args, times)
      if type(reply) ~= 'table' then
        reply = ok and { reply or false } or { err = tostring(reply) }
      end
      local served = 1
      last = last + 1
      if reply.err then
        replies[last] = reply.err
      else
        local length = #reply
        if answers_all == true then served = times end
        replies[last] = 256 * length + served
        for i = 1, length do
          replies[last + i] = reply[i] or false
        end
        last = last + length
      end
      times = times - served
    end
    if times > 0 then replies[1] = replies[1] + times end
  end
  if after_calls then after_calls() end
  return replies
end
