// OpenCL: maths from the device library
// An exact exp takes a dozen instructions. Add -cl-fast-relaxed-math to the flags, and see what is left.
// flags: -mcpu=gfx1100
kernel void sigmoid(global const float *x, global float *y) {
  size_t index = get_global_id(0);
  float decay = exp(-x[index]);
  y[index] = 1 / (1 + decay);
}
