# What a function is given, and what it may return. ../calls.py does the same for Python.

call_statistic <- function(f, request) {
  list(figures = figures_of(f, request, request$arrays))
}

call_replicates <- function(f, request) {
  value_of <- function(number) {
    row_of <- function(x, width) if (is.null(width)) x else x[number * width + seq_len(width)]
    drawn <- Map(row_of, request$arrays, request$widths)
    # A singular fit, say: the replicate counts as lost.
    tryCatch(figures_of(f, request, drawn)[["value"]], error = function(error) NaN)
  }
  list(values = vapply(request$wanted, value_of, 0))
}

figures_of <- function(f, request, arrays) {
  if (request$frame) {
    is_column <- !is.na(request$columns)
    is_first <- is_column & !duplicated(request$columns)
    arrays <- c(list(frame_of(arrays[is_first], request$columns[is_first])), arrays[!is_column])
  }
  result <- call_by_name(f, arrays, request$options)
  if (!is.list(result) && !"value" %in% names(result)) {
    if (length(result) > 1 && any(startsWith(as.character(names(result)), "value."))) {
      stop("c() has renamed its 'value' after what was put there. Return a list, or use unname()")
    }
    return(list(value = one_number(result, "it must return one number, or a list with a 'value'")))
  }
  result <- as.list(result)
  if (is.null(result[["value"]])) stop("the list that it returns needs a 'value'")
  keys <- Filter(function(key) !is.null(result[[key]]), request$figures)
  Map(function(key) one_number(result[[key]], sprintf("its '%s' must be one number", key)), keys)
}

# Keeps the values out of the call, which t.test and others would spell out in full.
call_by_name <- function(f, arguments, options = list()) {
  names(arguments) <- sprintf("x%d", seq_along(arguments))
  symbols <- lapply(names(arguments), as.name)
  eval(as.call(c(quote(f), symbols, options)), c(arguments, f = f), globalenv())
}

one_number <- function(x, demand) {
  if (length(x) != 1 || !(is.numeric(x) || is.logical(x))) {
    stop(sprintf("%s, and gave a %s of length %d", demand, class(x)[1], length(x)))
  }
  as.double(x)
}

frame_of <- function(arrays, columns) {
  height <- max(0L, lengths(arrays))
  structure(arrays, names = columns, class = "data.frame", row.names = .set_row_names(height))
}

call_step <- function(f, request) {
  rows <- call_by_name(f, list(frame_of(request$arrays, request$columns)))
  if (!is.data.frame(rows)) stop("it must return a data frame, and gave a ", class(rows)[1])
  numbers <- attr(rows, "row.names")
  list(
    names = names(rows),
    columns = unname(Map(plain_column, as.list(rows), names(rows), nrow(rows))),
    index = if (is.integer(numbers)) numbers - 1L
  )
}

plain_column <- function(x, name, height) {
  if (inherits(x, "POSIXlt")) x <- as.POSIXct(x)
  if (inherits(x, "difftime")) x <- as.double(x, units = "days")
  if (is.factor(x) || inherits(x, "integer64")) x <- as.character(x)
  if (!typeof(x) %in% c("logical", "integer", "double", "character") || length(x) != height) {
    stop(sprintf("its column '%s' must have one number, text, logical or date in each row", name))
  }
  x
}
