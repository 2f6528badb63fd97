"""Labels, splits and writers, as folders, file names and tables state them. Any format may use these."""
