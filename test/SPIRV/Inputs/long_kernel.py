print("kernel long(in x: u32[n], out y: u32[n]) {")
print("  local total: u32[1];")
print("  let first = x[global_id.x];")
for k in range(300):
    print(f"  if first == {k % 3} {{ total[0] += {k}; }}")
    print(f"  if first == {k + 3} {{ y[global_id.x] = total[0] + 1; return; }}")
print("  y[global_id.x] = total[0] + first;")
print("}")
