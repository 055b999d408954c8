# Ratings for pairs, and recommenderlab's kinds of answer for the rows of a matrix.

predict_pairs <- function(view, pairs, details = FALSE, read = NULL, threads = NULL) {
  table <- read_pairs(pairs, "newdata", read, threads)
  on.exit(release(table))
  request <- arguments(view = view, pairs = table, details = details, threads = threads)
  .Call(C_predict, request)
}

pairs_of <- function(user, item) {
  check_ids(user, "user")
  check_ids(item, "item")
  if (length(user) != length(item) && length(user) != 1 && length(item) != 1) {
    fail("there are ", length(user), " users for ", length(item), " items")
  }
  count <- if (length(user) == 1) length(item) else length(user)
  list2DF(list(user = rep(user, length.out = count), item = rep(item, length.out = count)))
}

predict.thaw_model <- function(object, newdata = NULL, n = 10, ..., user = NULL, item = NULL,
                               history = NULL, users = NULL, items = NULL, details = FALSE,
                               read = NULL, threads = NULL) {
  if (is.null(newdata) == (is.null(user) && is.null(item))) {
    fail("give either `newdata`, or `user` and `item`")
  }
  if (inherits(newdata, "ratingMatrix") && is.null(history)) {
    cells <- as_cells(newdata, "newdata")
    cells$users <- make.unique(id_text(cells$users, "rownames(newdata)"))
    if (is.null(rownames(newdata@data))) { # rows without names are not users 1, 2, ...
      known <- id_text(model_ids(object, "users"), "users")
      cells$labels <- cells$users
      cells$users <- make.unique(c(known, cells$users))[-seq_along(known)]
    }
    cells$items <- union(id_text(cells$items, "colnames(newdata)"), model_ids(object, "items"))
    return(predict_rows(object, cells, n, ..., users = users, items = items, threads = threads))
  }
  if (!missing(n) || ...length() > 0) {
    fail("only a rating matrix has a use for ", toString(names(list(...)) %||% "`n`"))
  }
  if (!is.null(history) && !is_table(history)) {
    fail("`history` must be a data frame or a matrix, not ", class(history)[1])
  }
  pairs <- newdata %||% pairs_of(user, item)
  view <- open_view(object, list(
    ids = character(), history = history, users = users, items = items, read = read,
    threads = threads
  ))$view
  on.exit(release(view))
  ratings <- predict_pairs(view, pairs, details, read, threads)
  if (!details) {
    return(ratings)
  }
  asked <- if (is.data.frame(pairs)) pairs
  restore_columns(ratings, list(
    user = prototype_for(object, "users", asked[["user"]]),
    item = prototype_for(object, "items", asked[["item"]])
  ))
}

# Whole rows at a time, so that the library's table of pairs stays small.
predict_grid <- function(view, users, items, threads) {
  grid <- matrix(NA_real_, length(users), length(items))
  for (rows in split(seq_along(users), (seq_along(users) - 1) %/% ceiling(2^20 / length(items)))) {
    pairs <- pairs_of(rep(users[rows], length(items)), rep(items, each = length(rows)))
    grid[rows, ] <- predict_pairs(view, pairs, threads = threads)
  }
  grid
}

# A topNList holds predicted ratings, which bestN(minRating =) compares, whatever ordered it.
top_lists <- function(view, cells, n, threads, only = cells$items, except = NULL, where = NULL,
                      diversity = 0) {
  lists <- .Call(C_recommend, arguments(
    view = view, ids = unique(cells$users), n = n, where = where, diversity = diversity,
    only = intersect(id_text(only, "only"), cells$items), except = id_text(except, "except"),
    threads = threads
  ))
  by_user <- function(values) {
    parts <- split(values, factor(lists$user, unique(cells$users)))
    stats::setNames(parts[match(cells$users, names(parts))], cells$labels %||% cells$users)
  }
  methods::new("topNList",
    items = by_user(match(lists$item, cells$items)),
    ratings = by_user(predict_pairs(view, lists[c("user", "item")], threads = threads)),
    itemLabels = cells$items, n = as.integer(n)
  )
}

# `cells` is as from as_cells, with ids as text, and perhaps `labels` to name the answer's rows.
# `is_stored` says that the model has these cells already.
predict_rows <- function(model, cells, n = 10, type = c("topNList", "ratings", "ratingMatrix"), ...,
                         users = NULL, items = NULL, threads = NULL) {
  type <- match.arg(type)
  query <- list(ids = character(), users = users, items = items, threads = threads)
  if (length(cells$row) > 0 && is.null(cells$is_stored)) {
    query$history <- list2DF(events_of(cells))
  }
  view <- open_view(model, query)$view
  on.exit(release(view))
  if (type == "topNList") {
    return(top_lists(view, cells, n, threads, ...))
  }
  if (...length() > 0) {
    fail("only a topNList has a use for ", toString(names(list(...))))
  }
  grid <- predict_grid(view, cells$users, cells$items, threads)
  if (type == "ratings") {
    grid[cbind(cells$row, cells$column)] <- NA
  }
  dimnames(grid) <- list(cells$labels %||% cells$users, cells$items)
  methods::as(grid, "realRatingMatrix")
}
