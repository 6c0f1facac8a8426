-- The one way in which a handler changes anything. Transaction.commit in transaction.py makes the plan.
local plan = cjson.decode(ARGV[1])

-- A plan is sent again when its reply was lost. An entry's acknowledgement shows that; other plans leave an id.
if plan.once and redis.call('ZSCORE', plan.once[1], plan.once[2]) then return 'done' end

for _, guard in ipairs(plan.guards) do
  if redis.call('GETRANGE', guard[1], 0, plan.revision_end) ~= guard[2] then return 'conflict' end
end

local erased = plan.tombstone and tonumber(redis.call('GET', plan.tombstone) or '0') > tonumber(plan.at)

local compound = {}

function compound.KEEP(call, index, key, value, ttl, date, too_old)
  call('SET', key, value, 'PX', ttl)
  call('ZADD', index, date, key)
  call('ZREMRANGEBYSCORE', index, '(0', too_old)
  if redis.call('PTTL', index) < tonumber(ttl) then call('PEXPIRE', index, ttl) end
end

function compound.ERASE(call, index, tombstone, at, ttl)
  if (tonumber(call('GET', tombstone)) or 0) < tonumber(at) then call('SET', tombstone, at, 'PX', ttl) end
  for _, key in ipairs(call('ZRANGEBYSCORE', index, '-inf', at)) do call('DEL', key) end
  call('ZREMRANGEBYSCORE', index, '-inf', at)
end

local function run_steps(call)
  if plan.entry then call('XDEL', plan.entry[1], plan.entry[3]) end
  if erased then return end
  if plan.once then
    local key, id, now, kept, ttl = unpack(plan.once)
    call('ZADD', key, now, id)
    call('ZREMRANGEBYRANK', key, 0, -kept - 1)
    call('PEXPIRE', key, ttl)
  end
  for _, step in ipairs(plan.steps) do
    if compound[step[1]] then compound[step[1]](call, unpack(step, 2)) else call(unpack(step)) end
  end
end

-- Redis keeps the writes that a script made before an error. So every step is first rehearsed, which
-- changes nothing and fails wherever the real one would. steps.py has already checked the arguments.
local NEEDS = {
  GET = 'string',
  HSET = 'hash', HSETNX = 'hash', HDEL = 'hash',
  LPUSH = 'list', RPUSH = 'list', LTRIM = 'list',
  SADD = 'set', SREM = 'set',
  XADD = 'stream', XDEL = 'stream', XTRIM = 'stream',
  ZADD = 'zset', ZREM = 'zset', ZRANGEBYSCORE = 'zset', ZREMRANGEBYRANK = 'zset', ZREMRANGEBYSCORE = 'zset',
}
local types = {} -- Of each key that the rehearsal has written, as the steps so far would leave it.

local function refuse(code, command, why)
  error({err = code .. ' Nothing was committed, because ' .. command .. ' ' .. why})
end

-- The in-memory Redis of a trial has no users, and lacks this function.
local permitted = redis.acl_check_cmd or function() return true end

local function rehearse(command, key, ...)
  if not permitted(command, key, ...) then refuse('NOPERM', command, 'is forbidden to this user') end
  if NEEDS[command] then
    local found = types[key] or redis.call('TYPE', key).ok
    if found ~= 'none' and found ~= NEEDS[command] then refuse('WRONGTYPE', command, 'met a ' .. found) end
    types[key] = NEEDS[command]
  elseif command == 'SET' then
    -- With NX it replaces nothing, and an earlier step may or may not have emptied what was there.
    local found = select(2, ...) == 'NX' and (types[key] or redis.call('TYPE', key).ok) or 'none'
    types[key] = (found == 'none' or found == 'string') and 'string' or 'key of uncertain type'
  elseif command == 'DEL' or command == 'UNLINK' then
    for _, each in ipairs({key, ...}) do types[each] = 'none' end
  elseif command == 'RENAME' then
    -- An earlier step may have emptied the key, which deletes it.
    local found = types[key] and 'none' or redis.call('TYPE', key).ok
    if found == 'none' then refuse('ERR', command, 'needs a key that exists and is not written first') end
    types[key] = 'none'
    types[...] = found
  end
  if command == 'GET' or command == 'ZRANGEBYSCORE' then return redis.call(command, key, ...) end
end

run_steps(rehearse)

-- Redis refuses a script for being full, read-only or unable to save only at its first write, and for
-- being full only if that write could add data. Work already accepted must be able to finish and free
-- memory, so only a refusable commit may open with such a write.
if plan.entry then
  if redis.call('XACK', unpack(plan.entry)) == 0 then return 'twin' end
elseif not plan.refusable then
  redis.call('DEL', 'owl:nothing')
end

run_steps(redis.call)
return erased and 'erased' or 'done'
