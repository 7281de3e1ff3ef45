"""Fair prices, true ratings and promotion odds from your own spreadsheet."""
