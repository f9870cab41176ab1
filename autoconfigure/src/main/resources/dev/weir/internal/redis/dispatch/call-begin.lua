-- Begins a shared script, after time.lua.

-- A script that fetches values of any size adds their bytes here, so that a batch can stop in time.
local bytes_read = 0

-- A script may put a function here, to run after the last call of a batch.
local after_calls
