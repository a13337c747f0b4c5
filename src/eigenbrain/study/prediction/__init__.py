"""A trained model on new subjects: scores, flags, reasons and deviations."""
