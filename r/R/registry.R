# What the library offers.

list_models <- function() {
  .Call(C_list_models, arguments())
}

list_options <- function(model = NULL) {
  .Call(C_list_options, arguments(model = model %||% default_model()))
}

list_measures <- function() {
  .Call(C_list_measures, arguments())
}

list_splits <- function() {
  .Call(C_list_splits, arguments())
}

default_model <- function() {
  models <- list_models()
  models$model[models$default == "yes"]
}

# Named texts, such as c(k = "30"), as a list of the types that a model's options have.
typed_options <- function(texts, model) {
  options <- list_options(model)
  Map(function(text, type) {
    switch(type,
      integer = as.integer(text),
      real = as.double(text),
      flag = tolower(text) %in% c("yes", "true", "1"),
      if (nzchar(text)) text
    )
  }, texts, options$type[match(names(texts), options$option)])
}

default_options <- function(model) {
  options <- list_options(model)
  typed_options(stats::setNames(options$default, options$option), model)
}
