-- Gives a shared script the time of its round trip, in microseconds. Where TIME is refused, nothing else runs.
local redis_micros = redis.pcall('TIME')
if redis_micros.err then return { err = 'NOTIME ' .. redis_micros.err } end
redis_micros = redis_micros[1] * 1000000 + redis_micros[2]
