#include "native.h"

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "_extension", .m_size = -1};

PyMODINIT_FUNC PyInit__extension(void) {
  static int (*const parts[])(PyObject *) = {
      add_buffers,
      add_views,
      add_launch,
      add_host_launch,
      add_device_launch,
      add_block_cache,
      add_context_call,
      add_loops,
      add_tiling,
      add_keys,
      add_records,
      add_cache,
      add_operations,
      add_call_sites,
  };
  PyObject *module = PyModule_Create(&definition);
  for (size_t part = 0; module && part < Py_ARRAY_LENGTH(parts); part++)
    if (parts[part](module) < 0) Py_CLEAR(module);
  return module;
}
