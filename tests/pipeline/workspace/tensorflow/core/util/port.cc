// Says whether oneDNN is on by default, as upstream's file of this name does.
extern "C" int is_mkl_enabled() {
#ifdef ENABLE_MKL
  return 1;
#else
  return 0;
#endif
}
