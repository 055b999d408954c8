\name{thawrec-recommenderlab}
\alias{thawrec-recommenderlab}
\title{thaw's models in recommenderlab}
\description{
Once both packages are loaded, in either order, each model in \code{\link{list_models}} is a method of
\pkg{recommenderlab} for \code{realRatingMatrix} and \code{binaryRatingMatrix}: \code{"THAW_AUTO"},
\code{"THAW_UBCF"}, \code{"THAW_IBCF"} and so on. \code{Recommender}, \code{predict}, \code{evaluate},
\code{plot} and \code{HybridRecommender} treat them like their own.
}
\section{Parameters}{
\code{parameter} takes the model's options (\code{\link{list_options}}) and the other arguments of
\code{\link{train}}, such as \code{items} and \code{seed}. \code{method} stands for \code{measure} and
\code{nn} for \code{k}, and \code{verbose} prints the model. Any other name is an error.

\code{preset = "paper"} makes \code{"THAW_UBCF"} and \code{"THAW_IBCF"} Bias-Corr-CF as it was
published. Their defaults give better lists.

\code{getModel(recommender)$thaw} is the \code{\link{thaw_model}}.
}
\section{Predictions}{
The rows of a matrix in \code{newdata} are new users, even if they are named like known ones. Numbers
are rows of the training data.

\code{type} is \code{"topNList"}, \code{"ratings"}, which leaves out the known ones, or
\code{"ratingMatrix"}. A \code{topNList} holds the predicted ratings of its items, but most models order
it by the chance of being met and liked, so those ratings need not fall with rank. For lists,
\code{predict} also takes \code{only}, \code{except}, \code{where} and \code{diversity}, as
\code{\link{recommend}} does.
}
\references{
Tran and Huynh (2025), PLoS One 20(6), for Bias-Corr-CF.
}
\examples{
if (requireNamespace("recommenderlab", quietly = TRUE)) {
  library(recommenderlab)
  data(Jester5k)
  recommender <- Recommender(Jester5k[1:500], "THAW_UBCF")
  print(as(predict(recommender, Jester5k[501:502], n = 3), "list"))

  scheme <- evaluationScheme(Jester5k[1:500], given = 10, goodRating = 5)
  results <- evaluate(scheme, n = c(1, 5, 10), list(
    cosine = list(name = "UBCF"),
    published = list(name = "THAW_UBCF", param = list(preset = "paper")),
    thaw = list(name = "THAW_UBCF")
  ))
  plot(results, "prec/rec", annotate = TRUE)
}
}
