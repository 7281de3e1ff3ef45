# Read a file and print lme4's slope of log size, with its standard error.
# Usage: Rscript lme4.R lego|diamonds|seattle FILE

args <- commandArgs(trailingOnly = TRUE)
suppressMessages(library(lme4))
data <- read.csv(args[2])
if (args[1] == "lego") {
  data <- subset(
    data,
    Set.type == "Normal" & Pieces > 10 & RRP > 0 & !is.na(Year.released) &
      !Theme %in% c("Duplo", "Service Packs", "Bulk Bricks")
  )
}
model <- switch(args[1],
  lego = log(RRP) ~ log(Pieces) + scale(Year.released) + (1 | Theme / Subtheme),
  diamonds = log(price) ~ log(carat) + (1 | cut) + (1 | color) + (1 | clarity),
  seattle = log(sale_price) ~ log(tot_sf) + log(lot_sf) + bldg_grade + baths + age + wfnt +
    use_type + scale(as.numeric(as.Date(sale_date))) + (1 | area)
)
cat(coef(summary(lmer(model, data)))[2, 1:2], "\n")
