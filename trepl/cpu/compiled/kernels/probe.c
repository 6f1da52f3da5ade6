// Builds and loads only if the flags under trial work: it uses both kinds of vector call.

void probe(float *values, int count) {
#pragma omp simd
  for (int i = 0; i < count; i++) values[i] = log(values[i]) + tanh(values[i]);
}
