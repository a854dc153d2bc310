# Values as bytes. wire.py describes them, and is the other end.

KINDS <- c("null", "double", "date", "time", "integer", "logical", "strings", "list")

read_integers <- function(file, n) readBin(file, "integer", n, size = 4, endian = "little")

write_integers <- function(file, x) writeBin(as.integer(x), file, size = 4, endian = "little")

read_doubles <- function(file, n) {
  x <- readBin(file, "double", n, endian = "little")
  replace(x, is.na(x), NA_real_)
}

read_strings <- function(file, n) {
  is_blank <- read_integers(file, n) == 1
  # From a connection, readBin would cut a long text.
  x <- readBin(readBin(file, "raw", read_integers(file, 1)), "character", n)
  Encoding(x) <- "UTF-8"
  replace(x, is_blank, NA_character_)
}

read_value <- function(file) {
  kind <- KINDS[read_integers(file, 1) + 1]
  n <- read_integers(file, 1)
  switch(kind,
    null = NULL,
    double = read_doubles(file, n),
    date = .Date(read_doubles(file, n)),
    time = .POSIXct(read_doubles(file, n), "UTC"),
    integer = read_integers(file, n),
    logical = as.logical(read_integers(file, n)),
    strings = read_strings(file, n),
    list = {
      labels <- read_value(file)
      structure(lapply(seq_len(n), function(i) read_value(file)), names = labels)
    }
  )
}

kind_of <- function(x) {
  if (is.null(x)) return("null")
  if (inherits(x, "Date")) return("date")
  if (inherits(x, "POSIXct")) return("time")
  if (is.character(x)) return("strings")
  typeof(x)
}

write_strings <- function(file, x) {
  write_integers(file, is.na(x))
  block <- writeBin(enc2utf8(as.vector(replace(x, is.na(x), ""))), raw(), useBytes = TRUE)
  write_integers(file, length(block))
  writeBin(block, file)
}

write_value <- function(file, x) {
  kind <- kind_of(x)
  write_integers(file, c(match(kind, KINDS) - 1, length(x)))
  switch(kind,
    null = NULL,
    integer = ,
    logical = write_integers(file, unclass(x)),
    strings = write_strings(file, unclass(x)),
    list = for (item in c(list(names(x)), x)) write_value(file, item),
    writeBin(as.double(unclass(x)), file, endian = "little")
  )
}
