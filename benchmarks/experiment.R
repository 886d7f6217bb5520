# The post's experiment in plain R. Reads training sizes from stdin and prints the seconds taken.
sizes <- scan("stdin", quiet = TRUE)
draw <- function(m) {
  grid <- 0:4 / 4
  d <- data.frame(x1 = sample(grid, m, TRUE), x2 = sample(grid, m, TRUE), x3 = runif(m))
  transform(d, y = x1 >= 0.375 & x1 <= 0.875)
}
test <- draw(1e6)

one_fit <- function(m) {
  train <- draw(m)
  fit <- glm(y ~ x1 + x2 + x3, binomial(), train)
  ranked <- order(fitted(fit), decreasing = TRUE)
  cut <- fitted(fit)[ranked][which.max(cumsum(2 * train$y[ranked] - 1))]
  sapply(list(train, test), function(d) {
    p <- predict(fit, d, type = "response")
    c(mean((p >= cut) == d$y), mean(-2 * log(pmax(ifelse(d$y, p, 1 - p), 1e-6))))
  })
}
cores <- as.integer(commandArgs(TRUE)[1])
taken <- system.time(results <- suppressWarnings(parallel::mclapply(sizes, one_fit, mc.cores = cores)))
stopifnot(all(sapply(results, is.matrix)))
cat(taken[["elapsed"]])
