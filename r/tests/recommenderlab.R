source("support/setup.R")
needs("recommenderlab")
suppressMessages(library(recommenderlab))
data(Jester5k)
set.seed(1)

known <- Jester5k[1:300]
scheme <- evaluationScheme(Jester5k[301:700], train = 0.75, given = 10, goodRating = 5)
new <- getData(scheme, "known")[1:20]

test("every model gives each type of answer, for both kinds of matrix", {
  for (name in list_models()$model) {
    for (convert in list(identity, function(x) binarize(x, 3))) {
      method <- paste0("THAW_", toupper(name))
      recommender <- Recommender(convert(known[1:60]), method, quick[[name]])
      rows <- convert(new[1:3])
      is_known <- as.matrix(hasRating(rows))
      lists <- predict(recommender, rows, n = 4)
      same(lengths(as(lists, "list")), setNames(rep(4L, 3), rownames(rows)))
      stopifnot(validObject(lists), !(is_known & as.matrix(as(lists, "ngCMatrix"))))
      whole <- as(predict(recommender, rows, type = "ratingMatrix"), "matrix")
      same(dimnames(whole), list(rownames(rows), colnames(rows)))
      stopifnot(is.finite(whole))
      near(as(predict(recommender, rows, type = "ratings"), "matrix"), replace(whole, is_known, NA))
      near(lists@ratings[[2]], unname(whole[2, lists@items[[2]]]))
    }
  }
})

test("the published form with Pearson predicts what recommenderlab's UBCF does", {
  theirs <- Recommender(known, "UBCF", list(method = "pearson", nn = 30))
  ours <- Recommender(known, "THAW_UBCF", list(method = "pearson", nn = 30, preset = "paper"))
  expected <- as(predict(theirs, Jester5k[701:710], type = "ratings"), "matrix")
  found <- as(predict(ours, Jester5k[701:710], type = "ratings"), "matrix")
  near(found[!is.na(expected)], expected[!is.na(expected)], 1e-4)
})

recommender <- Recommender(known, "THAW_UBCF")
lists_for <- function(rows, ...) as(predict(recommender, rows, ...), "list")

test("rows are new users whatever their names, and numbers are known ones", {
  renamed <- new
  rownames(renamed) <- rep(rownames(known)[1], 20)
  same(unname(lists_for(renamed)), unname(lists_for(new)))
  same(lists_for(new[, 100:1]), lists_for(new))
  same(lists_for(normalize(new)), lists_for(new))
  same(lengths(lists_for(as(matrix(NA_real_, 1, 100), "realRatingMatrix"))), c(`1` = 10L))
  rows <- unname(c(which(rowCounts(known) < 90)[c(2, 1, 2)], which(rowCounts(known) == 100)[1]))
  model <- getModel(recommender)$thaw
  expected <- lapply(rownames(known)[rows], function(id) recommend(model, id)$item)
  same(lists_for(rows), setNames(expected, rownames(known)[rows]))
  stopifnot(!"j1" %in% unlist(lists_for(new, n = 100, except = "j1")))
  refused(predict(recommender, new[, 1:50]), "50 items, but the model has 100")
  refused(predict(recommender, 301), "1 to 300")
  refused(Recommender(known, "THAW_UBCF", list(nothing = 1)), "no option 'nothing'")
})

test("a rating of 0 is kept, and a column without ratings is recommended", {
  x <- as(rbind(c(0, 4, NA), c(2, NA, NA)), "realRatingMatrix")
  same(subset(summary(train(x, "bias")), key == "scale")$value, "from 0 to 4")
  same(predict(Recommender(x, "THAW_POPULAR"), 1)@items[[1]], 3L)
})

test("train() and predict() take rating matrices themselves", {
  model <- train(known, "ubcf")
  same(as(predict(model, new, n = 3), "list"), lists_for(new, n = 3))
  same(recommend(model, history = new[1], n = 3)$item, lists_for(new, n = 3)[[1]])
  same(recommend(train(getData.frame(known), "ubcf"), "nobody"), recommend(model, "nobody"))
})

test("recommenderlab evaluates and plots them beside its own", {
  methods <- list(
    chance = list(name = "RANDOM"), thaw = list(name = "THAW_UBCF", param = list(nn = 99))
  )
  results <- evaluate(scheme, methods, n = c(1, 10), progress = FALSE)
  precision <- sapply(avg(results), function(figures) figures[2, "precision"])
  stopifnot(precision[2] > 1.5 * precision[1])
  errors <- evaluate(scheme, methods, type = "ratings", progress = FALSE)
  stopifnot(avg(errors)$thaw[1] < avg(errors)$chance[1])
  pdf(NULL)
  plot(results, "prec/rec")
  plot(errors)
  bootstrap <- evaluationScheme(known, "bootstrap", k = 1, given = 10, goodRating = 5)
  same(evaluate(bootstrap, "THAW_IBCF", progress = FALSE)@method, "THAW_IBCF")
  hybrid <- HybridRecommender(recommender, Recommender(known, "POPULAR"))
  same(unname(rowCounts(predict(hybrid, new[1:2], n = 3))), c(3L, 3L))
})

test("with recommenderlab attached last, evaluate() still takes our data", {
  stopifnot(isS4(evaluate))
  for (x in list(ratings, known, shop("ratings.csv"))) {
    expected <- thawrec::evaluate(x, "bias", task = "ratings")$verdict
    same(evaluate(x, "bias", task = "ratings")$verdict, expected)
  }
  same(unique(evaluate(ratings, models = "bias", baselines = FALSE)$metrics$model), "bias")
})

test("with thawrec attached last, and after loading it again, all of it works too", {
  path <- tempfile()
  saveRDS(list(recommender, new, lists_for(new), scheme), path)
  same(elsewhere({
    suppressMessages(library(recommenderlab))
    saved <- readRDS(.(path))
    is_same <- identical(as(predict(saved[[1]], saved[[2]]), "list"), saved[[3]])
    unloadNamespace("thawrec")
    is_gone <- is.null(recommenderRegistry$get_entry("THAW_BIAS"))
    library(thawrec, warn.conflicts = FALSE)
    results <- evaluate(saved[[4]], method = "THAW_BIAS", n = 1, progress = FALSE)
    cat(is_same, is_gone, results@method, class(evaluate(saved[[4]]@data, "bias")))
  }), "TRUE TRUE THAW_BIAS thaw_evaluation")
})

test("rows without names are newcomers", {
  rated <- methods::as(rbind(c(5, 4, 3), c(4, NA, 2)), "realRatingMatrix")
  fresh <- methods::as(rbind(c(5, NA, NA)), "realRatingMatrix")
  lists <- predict(train(rated, "popular"), fresh)
  same(sort(lists@items[[1]]), 2:3)
  same(names(lists@items), "1")
})
