"""The command line: its arguments, progress and display of errors. The work itself is done in other packages."""
