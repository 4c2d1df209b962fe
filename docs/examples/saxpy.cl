kernel void saxpy(float a, global const float *x, global float *y) {
  unsigned i = __builtin_amdgcn_workitem_id_x();
  y[i] += a * x[i];
}
