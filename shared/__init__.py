"""The library that the Lambda handlers and the command line share."""
