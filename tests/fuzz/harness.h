/* What the fuzzers share. */
#pragma once

#include "thaw.h"

/* libFuzzer's entry points. */
int LLVMFuzzerInitialize(const int *count, char ***words);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* The path of a file in memory that holds these bytes until the next call. */
const char *as_file(const void *bytes, size_t size);

/* Aborts with the context's message unless the condition holds. */
void insist(bool condition, const thaw_context *context);
