# What needs no model.

# A column for each observation, which is how the library lays a sample out.
as_sample <- function(x, name) {
  if (inherits(x, "dist")) {
    fail("`", name, "` must hold the observations, not the distances between them")
  }
  if (is.data.frame(x)) {
    x <- as.matrix(x)
  }
  if (!(is.numeric(x) || is.logical(x)) || length(dim(x)) > 2) {
    fail("`", name, "` must be a vector, matrix or data frame of numbers")
  }
  if (NCOL(x) > 1) {
    x <- t(x)
    storage.mode(x) <- "double"
    return(x)
  }
  matrix(as.double(x), nrow = 1)
}

bcdcor <- function(x, y, threads = NULL) {
  .Call(C_bcdcor, arguments(x = as_sample(x, "x"), y = as_sample(y, "y"), threads = threads))
}

hdbscan <- function(x, min_cluster_size = 5, min_samples = NULL, allow_single_cluster = FALSE,
                    threads = NULL) {
  1L + .Call(C_hdbscan, arguments(
    x = as_sample(x, "x"), min_cluster_size = min_cluster_size, min_samples = min_samples,
    allow_single_cluster = allow_single_cluster, threads = threads
  ))
}

similarities <- function(x, between = c("users", "items"), measure = NULL, top = NULL, pairs = NULL,
                         missing = NULL, feedback = NULL, weights = NULL, seed = 0, read = NULL,
                         threads = NULL, device = NULL) {
  between <- match.arg(between)
  if (is.null(top) == is.null(pairs)) {
    fail("give either `top` or `pairs`")
  }
  input <- read_training_data(x, read = read, threads = threads)
  on.exit(release(input$data))
  table <- if (!is.null(pairs)) read_pairs(pairs, "pairs", NULL, threads)
  on.exit(release(table), add = TRUE)
  found <- .Call(C_similarity, c(
    list(between = between, measure = measure, missing = missing, top = top, pairs = table),
    input["data"], data_arguments(feedback, weights, NULL, seed, threads, device)
  ))
  prototype <- prototypes_of(input)[[between]]
  restore_columns(found, list(a = prototype, b = prototype))
}
