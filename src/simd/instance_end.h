/* Ends what instance_begin.h began. */
#if defined(TK_HAS_TARGET) && defined(__clang__)
#pragma clang attribute pop
#endif
