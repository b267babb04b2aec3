# Answers each command on standard input with one line:
#
#   load PACKAGE      its version, or nothing if it is not installed
#   data ROWS DEPTH   nothing. ROWS lines follow: successes, trials, DEPTH grouping codes, the design
#   fit PACKAGE       milliseconds, a spread for each grouping, the coefficients
#
# Only the fitting call is timed, with whatever it can leave out (Hessians, standard errors) turned off.

timed <- function(call) {
  gc()
  started <- Sys.time()
  model <- call
  list(model = model, milliseconds = 1000 * as.numeric(Sys.time() - started, units = "secs"))
}

fits <- list(
  lme4 = function(units) {
    groupings <- grep("^level", names(units), value = TRUE)
    formula <- reformulate(c("0", "design", sprintf("(1 | %s)", groupings)), quote(cbind(successes, failures)))
    # lme4 has quadrature for a single grouping only.
    nodes <- if (length(groupings) == 1) 11 else 1
    control <- glmerControl(optimizer = "nloptwrap", calc.derivs = FALSE)
    run <- timed(glmer(formula, units, binomial, control, nAGQ = nodes))
    c(run$milliseconds, sqrt(unlist(VarCorr(run$model)[groupings])), fixef(run$model))
  },
  glmmTMB = function(units) {
    run <- timed(glmmTMB(cbind(successes, failures) ~ 0 + design, units, betabinomial(), se = FALSE))
    c(run$milliseconds, 1 / sqrt(1 + sigma(run$model)), fixef(run$model)$cond)
  },
  metafor = function(units) {
    logits <- log((units$successes + 0.5) / (units$failures + 0.5))
    variances <- 1 / (units$successes + 0.5) + 1 / (units$failures + 0.5)
    run <- timed(rma(logits, variances, mods = units$design, intercept = FALSE, method = "ML"))
    c(run$milliseconds, sqrt(run$model$tau2), coef(run$model))
  }
)

read_units <- function(input, rows, depth) {
  cells <- matrix(scan(text = readLines(input, rows), quiet = TRUE), rows, byrow = TRUE)
  units <- data.frame(successes = cells[, 1], failures = cells[, 2] - cells[, 1])
  for (level in seq_len(depth)) units[[paste0("level", level)]] <- factor(cells[, 2 + level])
  units$design <- cells[, -seq_len(2 + depth), drop = FALSE]
  units
}

load_package <- function(name) {
  if (suppressWarnings(suppressMessages(require(name, character.only = TRUE, quietly = TRUE)))) {
    packageDescription(name)$Version
  }
}

input <- file("stdin", "r")
while (length(line <- readLines(input, 1))) {
  words <- strsplit(line, " ")[[1]]
  answer <- switch(words[1],
    load = load_package(words[2]),
    data = {
      units <- read_units(input, as.integer(words[2]), as.integer(words[3]))
      NULL
    },
    fit = fits[[words[2]]](units)
  )
  cat(answer, "\n")
  flush(stdout())
}
