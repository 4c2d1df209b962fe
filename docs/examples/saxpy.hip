extern "C" __attribute__((global)) void saxpy(float a, const float *x, float *y) {
  unsigned i = __builtin_amdgcn_workitem_id_x();
  y[i] += a * x[i];
}
