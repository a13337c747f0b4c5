"""Tables in text files and workbooks: their cells, numbers and headers, read and written."""
