"""Crisis level, admission, hotline, output gate and cases."""
