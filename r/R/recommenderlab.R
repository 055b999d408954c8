# thaw's models as methods of recommenderlab, which is optional and may be loaded first or last.

rating_classes <- c("realRatingMatrix", "binaryRatingMatrix")

# recommenderlab's names for options that thaw has too.
synonyms <- c(method = "measure", nn = "k")

method_name <- function(model) {
  paste0("THAW_", toupper(model))
}

# recommenderlab tells rows and columns apart by position, and its bootstrap repeats rows.
distinct_cells <- function(data, name) {
  cells <- as_cells(data, name)
  cells$labels <- id_text(cells$users, paste0("rownames(", name, ")"))
  cells$users <- make.unique(cells$labels)
  cells$items <- make.unique(id_text(cells$items, paste0("colnames(", name, ")")))
  cells
}

make_recommender <- function(model, data, parameter) {
  parameter <- as.list(parameter)
  if (!has_names(parameter)) {
    fail("every value in `parameter` needs a name")
  }
  is_verbose <- isTRUE(parameter[["verbose"]])
  parameter[["verbose"]] <- NULL
  is_synonym <- synonyms[names(parameter)] %in% list_options(model)$option
  names(parameter)[is_synonym] <- synonyms[names(parameter)[is_synonym]]
  cells <- distinct_cells(data, "data")
  trained <- do.call(train, c(list(cells, model), parameter))
  if (is_verbose) {
    print(trained)
  }
  methods::new("Recommender",
    method = method_name(model), dataType = class(data), ntrain = nrow(data),
    model = list(
      thaw = trained, data = data, users = cells$users, items = cells$items,
      threads = parameter[["threads"]]
    ),
    predict = predict_recommender
  )
}

# Numbers are rows of the training data. A matrix's rows are new users, whatever their names.
predict_recommender <- function(model, newdata, n = 10, data = NULL, type = "topNList", ...,
                                threads = model$threads) {
  if (is.numeric(newdata)) {
    if (!all(newdata %in% seq_along(model$users))) {
      fail("a number in `newdata` must be a row of the training data, 1 to ", length(model$users))
    }
    cells <- distinct_cells(model$data[newdata, ], "newdata")
    cells$users <- model$users[newdata]
    cells$is_stored <- TRUE
  } else {
    if (ncol(newdata) != length(model$items)) {
      fail("`newdata` has ", ncol(newdata), " items, but the model has ", length(model$items))
    }
    cells <- distinct_cells(newdata, "newdata")
    cells$users <- make.unique(c(model$users, cells$labels))[-seq_along(model$users)]
  }
  if (!setequal(cells$items, model$items)) {
    cells$items <- model$items
  }
  predict_rows(model$thaw, cells, n, type, ..., threads = threads)
}

register_model <- function(model, summary) {
  for (type in rating_classes) {
    recommenderlab::recommenderRegistry$set_entry(
      method = method_name(model), dataType = type,
      fun = function(data, parameter = NULL) make_recommender(model, data, parameter),
      description = summary, reference = "help(\"thawrec-recommenderlab\")",
      parameters = c(default_options(model), seed = 0L)
    )
  }
}

leave_recommenderlab <- function() {
  registry <- recommenderlab::recommenderRegistry
  for (entry in registry$get_entries()) {
    if (entry$method %in% method_name(list_models()$model)) {
      registry$delete_entry(method = entry$method, dataType = entry$dataType)
    }
  }
}

# Attached last, recommenderlab's evaluate() hides ours, so it learns to hand our kinds of data on.
share_evaluate <- function() {
  where <- new.env(parent = asNamespace("recommenderlab"))
  methods::setPackageName("thawrec", where)
  for (type in c("data.frame", "character", "matrix", "Matrix", "ratingMatrix")) {
    methods::setMethod(recommenderlab::evaluate, type, evaluate_for_generic, where = where)
  }
}

evaluate_for_generic <- function(x, method, ...) {
  if (missing(method)) evaluate.default(x, ...) else evaluate.default(x, method, ...)
}

join_recommenderlab <- function(...) {
  leave_recommenderlab()
  models <- list_models()
  Map(register_model, models$model, models$summary)
  share_evaluate()
}
