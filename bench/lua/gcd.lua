local n, total = io.read("n"), 0
for i = n, 1, -1 do
  for j = n, 1, -1 do
    local a, b = i, j
    while b > 0 do a, b = b, a % b end
    total = total + a
  end
end
print(total)
