-- Ends a shared script that serves one call.
return (handle(KEYS, ARGV, 1))
