"""One model fitted on everyone, what it keeps of its training set, and its file."""
