-- Applies one QueueRequest (see request.rs) to one tournament's jobs.
--
-- Every entry of the stream is pending in one consumer group: with the consumer WAITING, or with
-- the worker that has leased it. So a lease is an XCLAIM, and its age is the entry's idle time.
-- The hash maps each job to its entry. Its field WAITING counts the waiting jobs.
local stream, entries = KEYS[1], KEYS[2]
local GROUP, WAITING, NONE = 'workers', 'waiting', ''

local position = 0
local function argument()
  position = position + 1
  return ARGV[position]
end

-- Reads a count, and calls `apply` with each of that many pairs of a job and a worker.
local function each_pair(apply)
  for at = 1, tonumber(argument()) do
    local job = argument()
    apply(job, argument(), at)
  end
end

-- If a part of the queue is lost, the rest is of no use.
local length = redis.call('XLEN', stream)
local waiting = tonumber(redis.call('HGET', entries, WAITING))
local is_whole = length > 0 and waiting and length + 1 == redis.call('HLEN', entries)
  and #redis.call('XINFO', 'GROUPS', stream) == 1
if argument() == '1' or not is_whole then
  redis.call('DEL', stream, entries)
  length, waiting = 0, 0
end
local has_group = length > 0

-- Returns the job's entry and its consumer, or nothing if the queue lacks the job.
local function find(job)
  local entry = redis.call('HGET', entries, job)
  return entry, entry and redis.call('XPENDING', stream, GROUP, entry, entry, 1)[1][2]
end

-- Gives an entry to a consumer, and returns the entry's job.
local function move(entry, from, to)
  waiting = waiting + (to == WAITING and 1 or 0) - (from == WAITING and 1 or 0)
  return redis.call('XCLAIM', stream, GROUP, to, 0, entry, 'FORCE')[1][2][2]
end

local function add(job, consumer)
  if not has_group then
    has_group = redis.call('XGROUP', 'CREATE', stream, GROUP, '0', 'MKSTREAM')
  end
  local entry = redis.call('XADD', stream, '*', 'job', job)
  redis.call('HSET', entries, job, entry)
  length = length + 1
  move(entry, nil, consumer)
end

-- Returns the first `count` waiting entries, as XPENDING lists them.
local function first_waiting(count)
  return count > 0 and waiting > 0 and redis.call('XPENDING', stream, GROUP, '-', '+', count, WAITING) or {}
end

local refused, expired, granted, listed = {}, 0, {}, {}

-- offer
each_pair(function(job, worker)
  if redis.call('HEXISTS', entries, job) == 0 then
    add(job, worker == NONE and WAITING or worker)
  end
end)

-- renew
each_pair(function(job, worker, at)
  local entry, holder = find(job)
  if not entry then
    add(job, worker)
  elseif holder == worker or holder == WAITING then
    move(entry, holder, worker)
  else
    table.insert(refused, at - 1)
  end
end)

-- release
each_pair(function(job, worker)
  local entry, holder = find(job)
  if holder == worker then
    move(entry, holder, WAITING)
  end
end)

-- finish
each_pair(function(job)
  local entry, holder = find(job)
  if entry then
    redis.call('XACK', stream, GROUP, entry)
    redis.call('XDEL', stream, entry)
    redis.call('HDEL', entries, job)
    length, waiting = length - 1, waiting - (holder == WAITING and 1 or 0)
  end
end)

local expire_after_ms = argument()
if expire_after_ms ~= NONE and length > 0 then
  for _, idle in ipairs(redis.call('XPENDING', stream, GROUP, 'IDLE', expire_after_ms, '-', '+', length)) do
    if idle[2] ~= WAITING then
      move(idle[1], idle[2], WAITING)
      expired = expired + 1
    end
  end
  -- Deletes only consumers with nothing pending, since deleting one strands its entries.
  for _, consumer in ipairs(redis.call('XINFO', 'CONSUMERS', stream, GROUP)) do
    if consumer[4] == 0 then
      redis.call('XGROUP', 'DELCONSUMER', stream, GROUP, consumer[2])
    end
  end
end

-- lease
-- One read finds a waiting entry for every request. A request for a named job may take one of those
-- entries first, so `taken` records the entries that are gone.
local request_count = tonumber(ARGV[position + 1])
local candidates, taken = first_waiting(request_count), {}
local next_candidate = 1
each_pair(function(job, worker, at)
  local entry, holder
  if job ~= NONE then
    entry, holder = find(job)
  elseif waiting > 0 then
    while taken[candidates[next_candidate][1]] do
      next_candidate = next_candidate + 1
    end
    entry, holder = candidates[next_candidate][1], WAITING
  end
  granted[at] = holder == WAITING and move(entry, WAITING, worker)
  if granted[at] then
    taken[entry] = true
  end
end)

if argument() == '1' then
  for at, pending in ipairs(first_waiting(waiting)) do
    listed[at] = redis.call('XRANGE', stream, pending[1], pending[1])[1][2][2]
  end
end

if length > 0 then
  redis.call('HSET', entries, WAITING, waiting)
else
  redis.call('DEL', stream, entries)
end
return { refused, expired, granted, waiting, length - waiting, listed }
