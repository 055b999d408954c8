/* HDBSCAN (Campello, Moulavi and Sander 2013). Density is measured as lambda = 1 / distance. */
#pragma once

#include "kernel/blas/dense.h"

enum { NOISE = -1 };

/* The condensed tree. A branch sheds points as lambda rises, until it splits in two or is gone.
 * The root is branch 0, parents come before children, and siblings are next to each other. */
typedef struct condensed_tree {
    int32_t branches;
    int32_t *parent; /* -1 for the root */
    int32_t *size;   /* at birth */
    float *birth;
    int32_t *cluster; /* the label of a branch that was selected, otherwise NOISE */
    /* For each point: */
    int32_t *last_branch;
    float *lambda; /* where it leaves that branch; infinite for a crowd of duplicates */
} condensed_tree;

typedef struct clustering {
    int32_t clusters;
    int32_t *labels;   /* NOISE, or from 0 for the largest cluster */
    int32_t *position; /* each point's place along the foot of the dendrogram */
    condensed_tree tree;
} clustering;

/* Takes any number of finite rows whose squared distances are finite too, and options that are all
 * set. The outcome is the same for any number of threads. O(n) memory. */
THAW_CHECKED thaw_status hdbscan(thaw_context *context, arena *memory, dense points,
                                 thaw_hdbscan_options options, clustering *found);
