"""What staff can do, from QQ, the command line and the console."""
