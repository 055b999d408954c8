# Handing tables to the library, which decides what their columns mean.

read_options <- c("columns", "separator", "encoding", "header", "dates", "decimal", "unrated")

value_text <- function(value, name) {
  if (!is.atomic(value) || length(value) != 1 || is.na(value)) {
    fail("`", name, "` must be one number, string, TRUE or FALSE")
  }
  if (is.logical(value)) {
    return(if (value) "yes" else "no")
  }
  if (is.numeric(value)) id_text(value, name) else as.character(value)
}

has_names <- function(values) {
  sum(!names(values) %in% c("", NA)) == length(values)
}

# c(k = 30) becomes "k=30". A NULL member is left out.
pair_texts <- function(values, name) {
  if (!has_names(values)) {
    fail("every value in `", name, "` needs a name")
  }
  values <- Filter(Negate(is.null), as.list(values))
  paste0(names(values), "=", mapply(value_text, values, names(values)), recycle0 = TRUE)
}

reading <- function(read) {
  if (!has_names(read) || !all(names(read) %in% read_options)) {
    fail("`read` must be a list with names among ", toString(read_options))
  }
  read <- Filter(Negate(is.null), as.list(read))
  if (!is.null(names(read$columns))) {
    read$columns <- paste(pair_texts(read$columns, "columns"), collapse = ",")
  }
  Map(value_text, read, names(read))
}

# Several words are a list, and several numbers an embedding.
cell_text <- function(values, name) {
  if (!is.null(values) && !is.atomic(values)) {
    fail("`", name, "` must hold numbers, strings or dates, not ", class(values)[1])
  }
  values <- values[!is.na(values)]
  if (is.numeric(values)) {
    numbers <- toString(id_text(as.vector(values), name))
    return(if (length(values) > 1) paste0("[", numbers, "]") else numbers)
  }
  if (inherits(values, "POSIXct")) {
    values <- format(values, "%Y-%m-%dT%H:%M:%SZ", tz = "UTC")
  }
  paste(as.character(values), collapse = "|")
}

# As one of the kinds of vector that src/input.c takes.
plain_column <- function(values, name) {
  if (inherits(values, c("Date", "POSIXt"))) {
    return(.POSIXct(as.double(as.POSIXct(values))))
  }
  if (NCOL(values) == 1 && !is.data.frame(values)) {
    if (is.factor(values) || is.logical(values)) {
      return(as.character(values))
    }
    if (is.list(values)) {
      return(vapply(values, cell_text, "", name))
    }
    if (typeof(values) %in% c("character", "integer", "double")) {
      return(values)
    }
  }
  fail("column `", name, "` has a type that cannot be read: ", class(values)[1])
}

frame_source <- function(frame, name, ...) {
  columns <- Map(plain_column, as.list(frame), names(frame) %||% seq_along(frame))
  arguments(frame = columns, path = name, ...)
}

is_path <- function(x) {
  is.character(x) && length(x) == 1 && is.null(dim(x))
}

table_source <- function(x, name, read, ...) {
  if (is_path(x)) {
    return(arguments(path = x, read = reading(read), ...))
  }
  if (!is.data.frame(x)) {
    fail("`", name, "` must be a data frame or the path of a file, not ", class(x)[1])
  }
  frame_source(x, name, read = reading(read), ...)
}

# Returns the vectors that the users and the items came in, as far as there are any.
add_events <- function(data, x, name, read, threads) {
  if (has_row_per_event(x)) {
    if (is.numeric(x) && is.null(rownames(x))) {
      message("`", name, "` is read as a row for each event; users by items would need row names")
    }
    x <- stats::setNames(as.data.frame(x), colnames(x))
  }
  if (is_matrix(x)) {
    return(add_matrix(data, as_cells(x, name), name, threads))
  }
  if (!is.data.frame(x) && !is_path(x)) {
    fail("`", name, "` must be a data frame, a rating matrix or a path, not ", class(x)[1])
  }
  columns <- .Call(C_read_events, table_source(x, name, read, data = data, threads = threads))
  lapply(c(users = columns[1], items = columns[2]), function(column) {
    if (is.data.frame(x) && column > 0) {
      check_id_type(x[[column]], paste0(name, "$", names(x)[column]))
      x[[column]]
    }
  })
}

# Gives `data`, a handle to release, and `ids`, as add_events does. Any table may be NULL.
read_data <- function(x, name, users = NULL, items = NULL, read = NULL, threads = NULL) {
  data <- .Call(C_data_new, arguments())
  on.exit(release(data))
  ids <- if (!is.null(x)) add_events(data, x, name, read, threads)
  attributes <- Filter(Negate(is.null), list(users = users, items = items))
  for (side in names(attributes)) {
    .Call(C_read_attributes, table_source(
      attributes[[side]], side, read,
      data = data, side = side, threads = threads
    ))
  }
  on.exit()
  list(data = data, ids = ids)
}

# The same, where there must be something to learn from.
read_training_data <- function(x, ...) {
  if (is.null(x) || (is.data.frame(x) && nrow(x) == 0)) {
    fail("`x` is empty: it needs at least one rating or event", class = "thaw_bad_input")
  }
  read_data(x, "x", ...)
}

prototypes_of <- function(input) {
  lapply(Filter(Negate(is.null), input$ids), prototype_of)
}

# Gives a handle to release.
read_pairs <- function(pairs, name, read, threads) {
  .Call(C_read_pairs, table_source(pairs, name, read, threads = threads))
}
