"""One small adapter for each format. Each has ``read(path, reading)``, which returns Contents."""
