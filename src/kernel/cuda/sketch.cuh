/* Ruling pairs out by estimates of bcdcor. No estimate is ever a result. */
#pragma once

#include "kernel/cuda/module.cuh"
#include "kernel/device_search.h"

void sketch_rows(device *gpu, const device_search *job);

/* Fills the batch's lists, which start empty. */
void find_by_sketches(device *gpu, const device_search *job, int32_t first, int32_t count);
