"""Plans and results in the words that the terminal, the pages and the forms share."""
