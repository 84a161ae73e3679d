"""One module or folder for each subject. A feature checks its arguments and plans its writes."""
