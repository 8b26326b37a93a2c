# Times praznik for speed.py, with the same requests and answers as speed_worker.py.
# Building the data frame of factors is not timed.

read_table <- function(folder, kind) {
  shape <- scan(file.path(folder, "shape.txt"), quiet = TRUE)
  connection <- file(file.path(folder, paste0(kind, ".bin")), "rb")
  on.exit(close(connection))
  read_codes <- function() factor(readBin(connection, "integer", shape[1], size = 1))
  read_column <- if (kind == "codes") read_codes else function() readBin(connection, "double", shape[1])
  y <- read_codes()
  columns <- replicate(shape[2], read_column(), simplify = FALSE)
  list(X = list2DF(setNames(columns, paste0("x", seq_along(columns)))), y = y)
}

# praznik has no FCBF, so this is a loop over its mutual information.
FCBF <- function(X, y, k, threads) {
  entropies <- praznik::hScores(X, threads = threads)
  su <- function(columns, other, other_entropy) {
    2 * praznik::miScores(X[columns], other, threads = threads) / (entropies[columns] + other_entropy)
  }
  relevance <- su(seq_along(X), y, praznik::hScores(y))
  queue <- order(-relevance)
  queue <- queue[relevance[queue] > 1e-10]
  kept <- integer()
  while (length(queue)) {
    survivor <- queue[1]
    kept <- c(kept, survivor)
    queue <- queue[-1]
    if (length(queue)) queue <- queue[su(queue, X[[survivor]], entropies[survivor]) < relevance[queue]]
  }
  list(selection = kept)
}

methods <- list(MIM = praznik::MIM, MRMR = praznik::MRMR, CMIM = praznik::CMIM, JMI = praznik::JMI, FCBF = FCBF)
requests <- file("stdin", "r")
loaded <- NULL
while (length(line <- readLines(requests, 1))) {
  request <- strsplit(line, "\t")[[1]]
  if (!identical(loaded, request[2:3])) {
    loaded <- request[2:3]
    table <- read_table(request[2], request[3])
    invisible(gc())
  }
  fit <- methods[[sub("praznik ", "", request[1])]]
  processor <- proc.time()
  clock <- Sys.time()
  result <- fit(table$X, table$y, as.integer(request[4]), threads = as.integer(request[5]))
  seconds <- as.numeric(Sys.time()) - as.numeric(clock)
  # R counts processor time in whole milliseconds, so for a very short fit the clock is closer.
  processor_seconds <- sum((proc.time() - processor)[1:2])
  if (processor_seconds < 0.005) processor_seconds <- min(seconds, processor_seconds + 0.001)
  cat(seconds, processor_seconds, result$selection - 1L, "\n")
  flush(stdout())
}
