local n, sum = io.read("n"), 0
for i = n, 1, -1 do
  for j = n, 1, -1 do
    sum = sum + i * j
    if sum > 1000000007 then sum = sum - 1000000007 end
  end
end
print(sum)
