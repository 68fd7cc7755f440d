-- One tournament's part of the queue. Each call is one operation of the Queue trait, done atomically.
--
-- Every entry of the stream is pending in one consumer group: with the consumer WAITING, or with
-- the worker that holds it. So a lease is an XCLAIM, and its age is the entry's idle time.
local stream, entry_of_job = KEYS[1], KEYS[2]
local operation = ARGV[1]
local GROUP, WAITING = 'workers', 'waiting'

-- With one key lost, the other is of no use.
if redis.call('XLEN', stream) ~= redis.call('HLEN', entry_of_job) or operation == 'remove' then
  redis.call('DEL', stream, entry_of_job)
end
if redis.call('EXISTS', stream) == 0 then
  if operation ~= 'offer' and operation ~= 'claim' then
    return {}
  end
  redis.call('XGROUP', 'CREATE', stream, GROUP, '0', 'MKSTREAM')
end

local function entry_of(job)
  return redis.call('HGET', entry_of_job, job)
end

local function give(entry, consumer)
  redis.call('XCLAIM', stream, GROUP, consumer, 0, entry, 'FORCE', 'JUSTID')
end

local function add(job, consumer)
  local entry = redis.call('XADD', stream, '*', 'job', job)
  redis.call('HSET', entry_of_job, job, entry)
  give(entry, consumer)
end

-- XCLAIM takes an entry from anyone, so callers ask who has it first.
local function owner_of(entry)
  return redis.call('XPENDING', stream, GROUP, entry, entry, 1)[1][2]
end

local function idle_for(ms)
  return ipairs(redis.call('XPENDING', stream, GROUP, 'IDLE', ms, '-', '+', redis.call('XLEN', stream)))
end

local answer, operations = {}, {}

-- Arguments: jobs.
function operations.offer()
  for at = 2, #ARGV do
    if not entry_of(ARGV[at]) then
      add(ARGV[at], WAITING)
    end
  end
end

-- Arguments: pairs of a job and a holder. Answer: the positions of those refused, from 0.
function operations.claim()
  for at = 2, #ARGV, 2 do
    local entry, holder = entry_of(ARGV[at]), ARGV[at + 1]
    local owner = entry and owner_of(entry)
    if not entry then
      add(ARGV[at], holder)
    elseif owner == holder or owner == WAITING then
      give(entry, holder)
    else
      table.insert(answer, at / 2 - 1)
    end
  end
end

-- Arguments: a holder, then jobs.
function operations.release()
  for at = 3, #ARGV do
    local entry = entry_of(ARGV[at])
    if entry and owner_of(entry) == ARGV[2] then
      give(entry, WAITING)
    end
  end
end

-- Arguments: jobs.
function operations.finish()
  for at = 2, #ARGV do
    local entry = entry_of(ARGV[at])
    if entry then
      redis.call('XACK', stream, GROUP, entry)
      redis.call('XDEL', stream, entry)
      redis.call('HDEL', entry_of_job, ARGV[at])
    end
  end
end

-- Argument: a lease's length in milliseconds. Answer: jobs.
function operations.expire()
  for _, pending in idle_for(ARGV[2]) do
    if pending[2] ~= WAITING then
      give(pending[1], WAITING)
      table.insert(answer, redis.call('XRANGE', stream, pending[1], pending[1])[1][2][2])
    end
  end
end

-- Answer: pairs of a job and its consumer.
function operations.contents()
  local jobs, fields = {}, redis.call('HGETALL', entry_of_job)
  for at = 1, #fields, 2 do
    jobs[fields[at + 1]] = fields[at]
  end
  for _, pending in idle_for(0) do
    table.insert(answer, { jobs[pending[1]], pending[2] })
  end
  -- Only consumers with nothing pending, since deleting one strands its entries.
  for _, consumer in ipairs(redis.call('XINFO', 'CONSUMERS', stream, GROUP)) do
    if consumer[4] == 0 then
      redis.call('XGROUP', 'DELCONSUMER', stream, GROUP, consumer[2])
    end
  end
end

operations[operation]()
return answer
