-- A budget that always has room and stores nothing. It is sent only so that the key's block is looked at.

local function newUnlimited()
  local function zero() return 0 end
  return { load = zero, used = zero, untilFits = zero, add = zero, save = zero }
end
