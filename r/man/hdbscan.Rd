\name{hdbscan}
\alias{hdbscan}
\title{Cluster by density}
\description{HDBSCAN by Euclidean distance, in single precision and linear memory.}
\usage{
hdbscan(x, min_cluster_size = 5, min_samples = NULL,
        allow_single_cluster = FALSE, threads = NULL)
}
\arguments{
\item{x}{A matrix or data frame of numbers, with a row for each observation.}
\item{min_cluster_size}{The fewest rows that make a cluster.}
\item{min_samples}{Which nearest other row measures density. By default, \code{min_cluster_size}.}
\item{allow_single_cluster}{Whether all rows may form one cluster.}
\item{threads}{How many threads to use. By default, every core.}
}
\value{An integer for each row: 0 for noise, 1 for the largest cluster, 2 for the next, and so on.}
\examples{
table(hdbscan(iris[1:4], 10), iris$Species)
}
