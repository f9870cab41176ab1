-- Leaves a mark on the server that runs it, looks for that mark, or removes it. See ShardProbe.
-- KEYS     the first chooses the server. It is the mark, except for 'look', where the second is
-- ARGV[1]  'mark', 'look' or 'remove'
-- Reply    1 if the mark is or was there, or else 0
if ARGV[1] == 'look' then
  return redis.call('GET', KEYS[2]) and 1 or 0
end
-- A full Redis checks only a script's first write, and allows a DEL.
local removed = redis.call('DEL', KEYS[1])
if ARGV[1] == 'remove' then
  return removed
end
redis.call('SET', KEYS[1], '', 'PX', 60000)
return 1
