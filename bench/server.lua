-- For wrk: lists for random users, and a share of views of random items.
-- Arguments: a file of users, a file of items, the share.
local reads, users, items, share = {}, {}, {}, 0

function init(arguments)
  for user in io.lines(arguments[1]) do
    table.insert(users, user)
    table.insert(reads, wrk.format("GET", "/api/recommend/" .. user))
  end
  for item in io.lines(arguments[2]) do table.insert(items, item) end
  share = tonumber(arguments[3])
end

function request()
  if math.random() >= share then return reads[math.random(#reads)] end
  local body = string.format('[{"FeedbackType": "view", "UserId": "%s", "ItemId": "%s"}]',
                             users[math.random(#users)], items[math.random(#items)])
  return wrk.format("POST", "/api/feedback", {["Content-Type"] = "application/json"}, body)
end

function done(summary, latency)
  local errors = summary.errors
  print(summary.requests, summary.duration / 1e6, latency:percentile(99) / 1e3,
        errors.connect + errors.read + errors.write + errors.status + errors.timeout)
end
