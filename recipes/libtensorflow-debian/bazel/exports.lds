{
  global: TF_*; TFE_*; dnnl_version;
  local: *;
};
