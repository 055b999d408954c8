#include "similarity/search.h"

const char *const measure_names[MEASURE_COUNT + 1] = {
    [MEASURE_BCDCOR] = "bcdcor",     [MEASURE_DCOR] = "dcor",
    [MEASURE_DCOV] = "dcov",         [MEASURE_PEARSON] = "pearson",
    [MEASURE_COSINE] = "cosine",     [MEASURE_EUCLIDEAN] = "euclidean",
    [MEASURE_JACCARD] = "jaccard",   [MEASURE_DICE] = "dice",
    [MEASURE_MATCHING] = "matching", [MEASURE_PHI] = "phi",
    [MEASURE_AFFINITY] = "affinity", [MEASURE_CONDITIONAL] = "conditional",
    [MEASURE_KARYPIS] = "karypis",
};

const char *const measure_summaries[MEASURE_COUNT] = {
    [MEASURE_BCDCOR] = "bias-corrected distance correlation; blind to sign",
    [MEASURE_DCOR] = "distance correlation; blind to sign",
    [MEASURE_DCOV] = "unbiased estimate of the squared distance covariance",
    [MEASURE_PEARSON] = "linear correlation",
    [MEASURE_COSINE] = "cosine of the angle between the ratings",
    [MEASURE_EUCLIDEAN] = "1 / (1 + distance), the distance scaled up for missing ratings",
    [MEASURE_JACCARD] = "entries that both have / entries that either has",
    [MEASURE_DICE] = "entries that both have / the mean of their counts",
    [MEASURE_MATCHING] = "share of all entries that both have or both lack",
    [MEASURE_PHI] = "correlation of having an entry",
    [MEASURE_AFFINITY] = "mean Jaccard similarity of one's entries to the other's",
    [MEASURE_CONDITIONAL] = "share of a's entries that b has too; asymmetric",
    [MEASURE_KARYPIS] = "conditional, discounting popular b and common entries; asymmetric",
};
