/* The server's folder: its lock and its models. The server maps only its own copy of a model, so
 * nothing that happens to the user's file can harm it. */
#pragma once

#include "server/store/task.h"

#include <limits.h>

typedef struct model_file {
    int number;      /* rises with each model; 0 where there is none */
    uint64_t origin; /* the stamp of the user's file that it descends from */
    char path[PATH_MAX];
} model_file;

/* Makes the folder if need be, and holds it for as long as the descriptor is open. */
bool folder_claim(task *work, const char *folder, int *lock);

/* The newest model whose number is below `limit`. */
model_file folder_newest(const char *folder, int limit);

/* Saves a model as the newest. */
bool folder_add(task *work, const char *folder, const thaw_model *model, uint64_t origin,
                model_file *added);

/* Removes the models whose numbers are below `limit`. */
void folder_prune(const char *folder, int limit);

/* Tells one model file's content from another's; 0 if it cannot be read. */
uint64_t stamp_of(const char *path);
