# One chain of bayesm's hierarchical logit, of about the given CPU seconds.
# Usage: Rscript bayesm.R FOLDER PRICE_COLUMN TASTES SECONDS SEED
# Reads FOLDER/design.csv and writes FOLDER/draws.csv. Prints the seconds of the chain, of its
# warm-up (the first fifth), and of R's start-up.

args <- commandArgs(trailingOnly = TRUE)
numbers <- as.numeric(args[-1])
set.seed(numbers[4])
invisible(loadNamespace("bayesm"))
design <- read.csv(file.path(args[1], "design.csv"), colClasses = "numeric")
terms <- setdiff(names(design), c("household", "chosen"))
products <- nrow(design) / sum(design$chosen)
households <- unname(lapply(split(design, design$household), function(rows) {
  list(y = (which(rows$chosen == 1) - 1) %% products + 1, X = as.matrix(rows[terms]))
}))
start_up <- sum(proc.time()[c("user.self", "sys.self")])

chain <- function(households, iterations) {
  clock <- system.time(capture.output(fit <- bayesm::rhierMnlRwMixture(
    Data = list(p = products, lgtdata = households),
    Prior = list(ncomp = 1, SignRes = -(seq_along(terms) == numbers[1])),
    Mcmc = list(R = iterations, keep = ceiling(iterations / 2000), nprint = 0)
  )))
  list(seconds = clock[["user.self"]] + clock[["sys.self"]], draws = fit$nmix$compdraw)
}

# A chain cannot be stopped part way, so two short ones on a few households give its pace.
few <- sample(households, min(length(households), 60))
pilots <- c(chain(few, 10)$seconds, chain(few, 1010)$seconds) * length(households) / length(few)
pace <- max(diff(pilots), pilots[2] / 10) / 1000
fit <- chain(households, max(200, round(numbers[3] / pace)))

tastes <- seq_len(numbers[2])
draws <- t(vapply(fit$draws[-seq_len(length(fit$draws) %/% 5)], function(draw) {
  covariance <- crossprod(backsolve(draw[[1]]$rooti, diag(length(terms))))[tastes, tastes]
  c(draw[[1]]$mu, sqrt(diag(covariance)), cov2cor(covariance)[lower.tri(covariance)])
}, numeric(length(terms) + choose(length(tastes) + 1, 2))))
write.csv(draws, file.path(args[1], "draws.csv"), row.names = FALSE)
cat(fit$seconds, fit$seconds / 5, start_up, "\n")
