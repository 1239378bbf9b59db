"""The console's pages. They only read forms and show results: the rules are the API's own."""
