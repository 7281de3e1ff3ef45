"""Files and frames as typed columns, with errors that name the cause."""
