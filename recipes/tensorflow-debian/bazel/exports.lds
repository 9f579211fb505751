{
  global: PyInit_*; TF_*; TFE_*; dnnl_version;
  local: *;
};
