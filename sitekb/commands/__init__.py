"""One module for each command, or group of them. boto3 and the HTTP stack are imported late."""
