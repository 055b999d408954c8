\name{list_models}
\alias{list_models}
\alias{list_options}
\alias{list_measures}
\alias{list_splits}
\title{What thaw offers}
\description{The models, a model's options, the similarity measures, and the ways to split data.}
\usage{
list_models()
list_options(model = NULL)
list_measures()
list_splits()
}
\arguments{
\item{model}{A model's name. By default, that of the default model.}
}
\value{A data frame with a row for each. An option has its \code{type}, \code{default}, \code{range}
and \code{help}.}
\examples{
list_models()
list_options("ials")
}
