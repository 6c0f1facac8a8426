-- The one way a handler changes anything. See Transaction in transaction.py for the plan's fields.
local plan = cjson.decode(ARGV[1])

-- A plan is sent again when its reply was lost. An entry's acknowledgement shows that; other plans leave an id.
if plan.once and redis.call('ZSCORE', plan.once[1], plan.once[2]) then return {'done'} end

for _, guard in ipairs(plan.guards) do
  if redis.call('GETRANGE', guard[1], 0, plan.revision_end) ~= guard[2] then return {'conflict'} end
end

-- At its memory limit Redis refuses a script only if the first write could add data. Work already
-- accepted must be able to finish and free memory, so only a refusable commit may open with one.
if plan.entry then
  if redis.call('XACK', plan.entry[1], plan.entry[2], plan.entry[3]) == 0 then return {'twin'} end
  redis.call('XDEL', plan.entry[1], plan.entry[3])
elseif not plan.refusable then
  redis.call('DEL', 'owl:nothing')
end

if plan.tombstone and tonumber(redis.call('GET', plan.tombstone) or '0') > tonumber(plan.at) then
  return {'erased'}
end

if plan.once then
  local key, id, now, kept, ttl = unpack(plan.once)
  redis.call('ZADD', key, now, id)
  redis.call('ZREMRANGEBYRANK', key, 0, -kept - 1)
  redis.call('PEXPIRE', key, ttl)
end

local steps = {}

function steps.KEEP(index, key, value, ttl, date, too_old)
  redis.call('SET', key, value, 'PX', ttl)
  redis.call('ZADD', index, date, key)
  redis.call('ZREMRANGEBYSCORE', index, '(0', too_old)
  if redis.call('PTTL', index) < tonumber(ttl) then redis.call('PEXPIRE', index, ttl) end
end

function steps.ERASE(index, tombstone, at, ttl)
  if tonumber(redis.call('GET', tombstone) or '0') < tonumber(at) then
    redis.call('SET', tombstone, at, 'PX', ttl)
  end
  for _, key in ipairs(redis.call('ZRANGEBYSCORE', index, '-inf', at)) do redis.call('DEL', key) end
  redis.call('ZREMRANGEBYSCORE', index, '-inf', at)
end

for _, step in ipairs(plan.steps) do
  if steps[step[1]] then steps[step[1]](unpack(step, 2)) else redis.call(unpack(step)) end
end

-- See shortcut.py. The writes stand whatever happens here, so a missing group is no error.
local function take(key, group, holder, reader, last_read, count)
  local on_their_way = redis.pcall('XPENDING', key, group, '(' .. last_read, '+', 1, reader)
  if on_their_way.err or on_their_way[1] then return {} end
  local read = redis.pcall('XREADGROUP', 'GROUP', group, holder, 'COUNT', count, 'STREAMS', key, '>')
  return read and read[1] and read[1][2] or {}
end

local reply = {'done'}
for i, shortcut in ipairs(plan.shortcuts) do reply[i + 1] = take(unpack(shortcut)) end
return reply
