"""Reading recordings, and labelled sets of them, from the files that users have."""
