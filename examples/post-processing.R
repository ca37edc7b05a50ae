# Checks the R code that turns draws into a published number, here an average treatment effect.
#
#   qoicheck run examples/logistic-effect.yaml --out fits --draws
#   Rscript examples/post-processing.R fits/draws.jsonl external.json
#   qoicheck run external.json
library(jsonlite)

# The code under test. It gives one value for each draw.
published_effect <- function(draws, data) {
  untreated <- draws$a + outer(draws$b_age, data$age)
  rowMeans(plogis(untreated + draws$b_treated) - plogis(untreated))
}

# What it should estimate, worked out in another way from the true values.
true_effect <- function(true, data) {
  risk <- function(treated) mean(plogis(true$a + true$b_age * data$age + true$b_treated * treated))
  risk(1) - risk(0)
}

files <- commandArgs(trailingOnly = TRUE)
replicates <- Filter(function(r) r$status == "ranked", lapply(readLines(files[1]), fromJSON))
effect <- list(
  name = "effect",
  prior = sapply(replicates, function(r) true_effect(r$true_values, r$data)),
  posterior = lapply(replicates, function(r) published_effect(r$draws, r$data))
)
definition <- list(name = "The published effect", kind = "external", values = list(effect))
write_json(definition, files[2], auto_unbox = TRUE, digits = NA)
