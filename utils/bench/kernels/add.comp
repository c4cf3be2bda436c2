// add.vyre in GLSL, for timing glslangValidator.
#version 450

layout(local_size_x = 256) in;
layout(push_constant) uniform Parameters { uint n; };
layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) readonly buffer B { float b[]; };
layout(binding = 2) writeonly buffer C { float c[]; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i < n) {
    c[i] = a[i] + b[i];
  }
}
