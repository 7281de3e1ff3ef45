# Score held-out choices under bayesm's hierarchical logit, with its default priors.
# Usage: Rscript choice_bayesm.R DESIGN.csv SCORES.csv ITERATIONS SEED
# DESIGN.csv comes from choice_bayesm.py: one row for each product on each trip.

args <- commandArgs(trailingOnly = TRUE)
design <- read.csv(args[1], check.names = FALSE)
iterations <- as.integer(args[3])
set.seed(as.integer(args[4]))

terms <- setdiff(names(design), c("household", "held_out", "chosen"))
products <- nrow(design) / sum(design$chosen)
as_choices <- function(rows) {
  list(y = (which(rows$chosen == 1) - 1) %% products + 1, X = as.matrix(rows[terms]))
}
by_household <- function(rows) lapply(split(rows, rows$household), as_choices)
fitted <- by_household(design[design$held_out == 0, ])
held_out <- by_household(design[design$held_out == 1, ])

clock <- system.time(capture.output(fit <- bayesm::rhierMnlRwMixture(
  Data = list(p = products, lgtdata = unname(fitted)),
  Prior = list(ncomp = 1),
  Mcmc = list(R = iterations, keep = max(1, iterations %/% 2000), nprint = 0)
)))
draws <- dim(fit$betadraw)[3]
kept <- (draws %/% 2 + 1):draws

scores <- vapply(names(held_out), function(household) {
  trip <- held_out[[household]]
  utility <- trip$X %*% fit$betadraw[match(household, names(fitted)), , kept]
  odds <- exp(sweep(utility, 2, apply(utility, 2, max)))
  log(mean(odds[trip$y, ] / colSums(odds)))
}, numeric(1))
write.csv(
  data.frame(household = names(held_out), log_density = scores, cpu_seconds = clock[["user.self"]]),
  args[2],
  row.names = FALSE
)
