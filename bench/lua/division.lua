local n, count = io.read("n"), 0
for candidate = 2, n - 1 do
  local d = 2
  while true do
    if math.floor(candidate / d) < d then count = count + 1 break end
    if candidate % d == 0 then break end
    d = d + 1
  end
end
print(count)
