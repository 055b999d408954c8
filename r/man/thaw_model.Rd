\name{thaw_model}
\alias{thaw_model}
\alias{save_model}
\alias{load_model}
\alias{print.thaw_model}
\alias{summary.thaw_model}
\alias{embeddings}
\alias{learning_curves}
\alias{clusters}
\title{Keep a model, and look into it}
\description{
\code{save_model} and \code{load_model} use the file that thaw's command, server and Python package
share. \code{\link{saveRDS}} works too, as does sending a model to or from a parallel worker.
}
\usage{
save_model(model, path)
load_model(path)
\method{print}{thaw_model}(x, ...)
\method{summary}{thaw_model}(object, ...)
embeddings(model, side = c("items", "users"))
learning_curves(model)
clusters(model, report = NULL, threads = NULL)
}
\arguments{
\item{model, x, object}{A model from \code{\link{train}} or \code{load_model}.}
\item{path}{The file. If saving fails, an earlier file of that name is left whole.}
\item{side}{Whose embeddings.}
\item{report}{A path at which to save the clusters as an HTML page.}
\item{threads}{How many threads to use. By default, every core.}
\item{\dots}{Not used.}
}
\details{
A model holds its training data, so keep it as private as that data.

The shared file records whether ids were integers, doubles or text. To keep a factor's levels, or
ids too large for an integer in their own type, use \code{saveRDS}.
}
\value{
\code{load_model} returns a model, and \code{save_model} its argument, invisibly. \code{summary} gives
a data frame of \code{key} and \code{value}.

\code{embeddings} gives the learned factors as a matrix with a named row for each user or item. It
fails for a model that has none.

\code{learning_curves} gives the loss and errors of each epoch, and \code{clusters} a row for each
cluster of users or items. Both are data frames, for \code{"csrnet"}.
}
\examples{
shop <- system.file("extdata", package = "thawrec")
ratings <- read.csv(file.path(shop, "ratings.csv"))
path <- tempfile(fileext = ".thaw")
save_model(train(ratings, "ials", factors = 4), path)
model <- load_model(path)
head(embeddings(model))
}
