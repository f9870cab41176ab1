-- Begins a shared script. One that fetches values of any size adds their bytes here, so that a batch can stop in time.
local bytes_read = 0
