# Prints the seconds that recommenderlab takes to evaluate user-based Pearson on the ratings in a
# file, over 5 folds with 10 given, and its precision at 10.
suppressMessages(library(recommenderlab))
rows <- read.csv(commandArgs(TRUE)[1], colClasses = c("factor", "factor", "numeric"))
ratings <- as(rows, "realRatingMatrix")
set.seed(1)
scheme <- evaluationScheme(ratings, method = "cross-validation", k = 5, given = 10, goodRating = 5)
elapsed <- system.time(
    results <- evaluate(scheme, "UBCF", parameter = list(method = "pearson", nn = 30),
                        n = c(1, 3, 5, 10, 15, 20), progress = FALSE)
)[["elapsed"]]
means <- avg(results)
cat(elapsed, means[means[, "n"] == 10, "precision"], "\n")
