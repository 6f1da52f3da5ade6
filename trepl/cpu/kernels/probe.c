// Builds and loads only if the flags under trial work: it uses threads and both kinds of vector call.

void probe(float *values, int count, int threads) {
#pragma omp parallel for simd num_threads(threads)
  for (int i = 0; i < count; i++) values[i] = exp(values[i]) + tanh(values[i]);
}
