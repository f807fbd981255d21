# Calls the R package through its exports, and returns plain lists for Python.
suppressPackageStartupMessages(library(RJaCGH))

# The value of an expression, and the CPU seconds that it took.
timed <- function(expression) {
  seconds <- system.time(value <- expression)
  list(value = value, seconds = seconds[["user.self"]] + seconds[["sys.self"]])
}

# One parameter set: the trace of k, and the draws at each k that was visited.
export_part <- function(part) {
  fetch <- function(handle) readRDS(file.path(handle$tmpdir, handle$fname))
  trace <- as.integer(as.character(part[["k"]]))
  models <- lapply(setNames(nm = sort(unique(trace))), function(k) {
    model <- part$fit.k[[k]]
    fields <- c(levels = "mu", variances = "sigma.2", beta = "beta", log_likelihood = "loglik",
                occupancy = "prob.states")
    c(lapply(fields, function(field) fetch(model[[field]])), list(labels = model$state.labels))
  })
  list(trace = trace, models = models)
}

fit_array <- function(arguments, labelling, seed) {
  set.seed(seed)
  # Symbols in place of values keep the data out of the call, and so out of error messages.
  symbols <- lapply(setNames(nm = names(arguments)), as.name)
  run <- timed(do.call("RJaCGH", symbols, envir = list2env(arguments)))
  # RJaCGH() itself ignores singleState.
  fit <- do.call(relabelStates, c(list(run$value), labelling))
  alone <- arguments$model == "Chrom"
  parts <- if (alone) fit[[1]][seq_len(max(arguments$Chrom))] else fit[1]
  averages <- if (alone) modelAveraging(fit)[[1]] else modelAveraging(fit)
  list(
    parts = unname(lapply(parts, export_part)),
    probabilities = do.call(rbind, lapply(averages, `[[`, "prob.states")),
    means = as.vector(smoothMeans(fit)),
    distances = fit$Dist.for.model,
    seconds = run$seconds,
    version = paste0("RJaCGH ", packageVersion("RJaCGH"), ", R ", getRversion())
  )
}
