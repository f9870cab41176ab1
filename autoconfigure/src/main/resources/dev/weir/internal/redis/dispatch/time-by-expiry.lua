-- Takes the place of time.lua where a script may not call TIME. It reads the same clock, to the millisecond, from the
-- life that is left to a key which expires at a known time.
-- Last of KEYS  a key to use for that, which does not outlast the script
-- Last of ARGV  the node's time in ms, for a Redis that stores nothing now, as when it is full
local redis_micros
do
  local FAR_MS = 10000000000000 -- in the year 2286
  local key, now_ms = table.remove(KEYS), table.remove(ARGV)
  if not redis.pcall('SET', key, '', 'PXAT', FAR_MS).err then
    now_ms = FAR_MS - redis.call('PTTL', key)
    redis.call('DEL', key)
  end
  redis_micros = now_ms * 1000
end
