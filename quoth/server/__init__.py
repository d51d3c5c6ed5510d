"""What runs on the server's machine, around the Django apps."""
