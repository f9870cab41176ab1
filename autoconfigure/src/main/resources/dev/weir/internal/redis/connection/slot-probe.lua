-- Does nothing. A sharded Redis refuses it all the same, because its KEYS are in several slots.
return 1
