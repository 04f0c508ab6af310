"""What every export and plot reads: the fitted model, and the words for its parts."""
