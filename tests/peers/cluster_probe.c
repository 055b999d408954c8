/* The library's PCA and silhouette, which are not public, for test_clustering.py to check. */
#include "cluster/pca.h"
#include "cluster/silhouette.h"

#include <math.h>

thaw_status probe_pca(dense points, dense projected);
double probe_silhouette(dense points, const int32_t *labels, int32_t clusters, int32_t most_scored);

thaw_status probe_pca(dense points, dense projected) {
    SCRATCH(memory);
    principal_axes axes;
    TRY(pca_fit(&(thaw_context){0}, &memory, points, projected.columns, &axes));
    for (int32_t row = 0; row < points.rows; row++) {
        pca_project(&axes, dense_row(points, row), dense_row(projected, row));
    }
    return THAW_OK;
}

double probe_silhouette(dense points, const int32_t *labels, int32_t clusters,
                        int32_t most_scored) {
    silhouette_request request = {points, labels, clusters, most_scored};
    double mean = NAN;
    return silhouette(&(thaw_context){0}, request, &mean) == THAW_OK ? mean : INFINITY;
}
