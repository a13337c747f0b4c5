"""One option to one input: files are found, matched to the sheet, and read as what they are."""
